"""The devices that a rig file can name. Whatever no published source confirms is a key here."""

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Discriminator, Field, Tag, model_validator

from trialrig.config.schema import Schema, fault_at


def byte_value(written: str) -> int:
    """A character stands for its own byte, so `5` is 53. Any byte can be written as `0x35`."""
    if len(written) == 1 and written.isascii():
        return ord(written)
    if len(written) == 4 and written.startswith("0x") and set(written[2:].lower()) <= set("0123456789abcdef"):
        return int(written, 16)
    raise ValueError(f"should be one ASCII character, or a byte such as 0x35, not '{written[:20]}'.")


def _checked_byte(written: str) -> str:
    byte_value(written)
    return written


Name = Annotated[str, Field(pattern=r"^[0-9A-Za-z_-]{1,40}$")]
Baud = Annotated[int, Field(ge=300, le=12_000_000)]
Byte = Annotated[str, AfterValidator(_checked_byte)]
Bit = Annotated[int, Field(ge=0, le=7)]
XidKey = Annotated[str, Field(pattern=r"^([0-3A-Z]/)?(0|[1-9][0-9]{0,2})$")]
Milliseconds = Annotated[float, Field(ge=1, le=1000)]


class SerialPort(Schema):
    """Where a device is plugged in. Given both a port and a serial number, they must agree."""

    port: Annotated[str, Field(min_length=1)] | None = None
    serial_number: Annotated[str, Field(min_length=1)] | None = None
    baud: Baud = 115_200

    @model_validator(mode="after")
    def _located(self) -> Self:
        if self.port is None and self.serial_number is None and self.has_own_port:
            raise fault_at((), "needs a `serial_number` or a `port`. `trialrig check-rig` lists both.")
        if self.port and "://" in self.port:
            raise fault_at("port", "should be a port of this computer, such as COM3 or /dev/ttyUSB0.")
        return self

    @property
    def has_own_port(self) -> bool:
        return True


class InputBox(SerialPort):
    """`buttons` gives each button's name and what the box sends for it."""

    kind: str
    buttons: dict[Name, Any]

    @model_validator(mode="after")
    def _told_apart(self) -> Self:
        names: dict[object, str] = {}
        for name, written in self.buttons.items():
            if (first := names.setdefault(self.wire_code(written), name)) != name:
                raise fault_at(("buttons", name), f"is sent just as '{first}' is.")
        return self

    def wire_code(self, written: Any) -> Any:
        return written

    def button_by_code(self) -> dict[Any, str]:
        return {self.wire_code(written): name for name, written in self.buttons.items()}


class ByteMap(InputBox):
    """Any box that sends one byte for each press."""

    kind: str = "byte-map"
    baud: Baud
    buttons: Annotated[dict[Name, Byte], Field(min_length=1)]

    def wire_code(self, written: str) -> int:
        return byte_value(written)


class ForpCharacters(ByteMap):
    """Current Designs fORP, serial programs 0, 4 and 6: a character for each press."""

    kind: str = "forp-characters"
    baud: Baud = 19_200
    buttons: dict[Name, Byte] = {"blue": "1", "yellow": "2", "green": "3", "red": "4", "trigger": "5"}


class SyncBoxSequence(Schema):
    """What a SyncBox under computer control is told. Each number has four digits on the wire."""

    volumes: Annotated[int, Field(ge=1, le=9999)] = 9999
    slices: Annotated[int, Field(ge=1, le=9999)]
    trigger_slice: Annotated[int, Field(ge=1, le=9999)] = 1


class SyncBox(ByteMap):
    """NordicNeuroLab SyncBox with ResponseGrips."""

    kind: str = "syncbox"
    baud: Baud = 57_600
    buttons: dict[Name, Byte] = {
        "left_thumb": "a",
        "left_index": "b",
        "right_index": "c",
        "right_thumb": "d",
        "trigger": "s",
    }
    sequence: SyncBoxSequence | None = None


class ForpChanges(InputBox):
    """Current Designs fORP, serial program 2: a state byte at each change."""

    kind: str = "forp-changes"
    baud: Baud = 57_600
    buttons: dict[Name, Bit] = {"blue": 0, "yellow": 1, "green": 2, "red": 3, "trigger": 4}


class ForpStream(ForpChanges):
    """Current Designs fORP, serial program 1: 800 state bytes a second."""

    kind: str = "forp-stream"
    baud: Baud = 19_200


class Pst(InputBox):
    """Psychology Software Tools Serial Response Box."""

    kind: str = "pst"
    baud: Baud = 19_200
    buttons: dict[Name, Bit] = {str(bit + 1): bit for bit in range(5)}
    start_byte: Byte = "0xA0"


class Cedrus(InputBox):
    """Cedrus RB response pad or StimTracker, in XID mode."""

    kind: str = "cedrus"
    buttons: dict[Name, XidKey] = {str(key): str(key) for key in range(1, 9)}

    def wire_code(self, written: str) -> str:
        return written if "/" in written else f"0/{written}"


class Lumina(Cedrus):
    """Cedrus Lumina controller, in XID mode."""

    kind: str = "lumina"
    buttons: dict[Name, XidKey] = {"1": "1", "2": "2", "3": "3", "4": "4", "trigger": "5"}


class Output(Schema):
    kind: str
    name: Name | None = None


class WiredOutput(Output):
    """Eight lines. A code is held for `pulse_ms`, and zero for at least `gap_ms` after it."""

    pulse_ms: Milliseconds = 10.0
    gap_ms: Milliseconds = 10.0
    # The input button that one of the lines is wired back to, for the rig check.
    loopback: str | None = None


class TriggerBox(WiredOutput, SerialPort):
    """Brain Products TriggerBox, or any box on which a byte latches eight lines."""

    kind: str = "triggerbox"


class TriggerBoxPlus(TriggerBox):
    """Brain Products TriggerBox Plus."""

    kind: str = "triggerbox-plus"
    baud: Baud = 2_000_000


class UsbParMarker(TriggerBox):
    """Leiden University's UsbParMarker."""

    kind: str = "usbparmarker"
    PING_BAUD: ClassVar[int] = 4800

    @model_validator(mode="after")
    def _data_speed(self) -> Self:
        if self.baud not in (9600, 115_200):
            raise fault_at("baud", "should be 115200 or 9600, the speeds at which bytes reach the lines.")
        return self


class BioSemi(WiredOutput, SerialPort):
    """BioSemi USB trigger interface, which ends its own pulses."""

    kind: str = "biosemi"
    pulse_ms: Annotated[float, Field(ge=1, le=99)] = 8.0


class MmbtS(WiredOutput, SerialPort):
    """Neurospec MMBT-S."""

    kind: str = "mmbt-s"
    baud: Baud = 9600
    switch: Literal["P", "S"]
    pulse_ms: Milliseconds = 8.0

    @model_validator(mode="after")
    def _as_built(self) -> Self:
        if self.baud == 1200:
            raise fault_at("baud", "1200 resets an MMBT-S. It expects 9600.")
        if self.switch == "P" and self.pulse_ms != 8:
            raise fault_at("pulse_ms", "is always 8 with the switch on P. Move it to S for another width.")
        return self


class Bbtk(WiredOutput, SerialPort):
    """Black Box ToolKit USB TTL module."""

    kind: str = "bbtk"


class CedrusOutput(WiredOutput, SerialPort):
    """Cedrus c-pod, StimTracker or response pad, which ends its own pulses."""

    kind: str = "cedrus-output"
    pulse_ms: Annotated[int, Field(ge=1, le=1000)] = 10
    # The entry of `inputs` that is this same device.
    input: str | None = None

    @property
    def has_own_port(self) -> bool:
        return self.input is None


class Parallel(WiredOutput):
    """A parallel port's data pins."""

    kind: str = "parallel"
    address: Annotated[str, Field(pattern=r"^(/dev/parport[0-9]+|0x[0-9A-Fa-f]{3,4})$")]


class Lsl(Output):
    """A Lab Streaming Layer stream of markers."""

    kind: str = "lsl"
    stream: Annotated[str, Field(pattern=r"^[0-9A-Za-z_ -]{1,60}$")] = "Trialrig"
    this_computer_only: bool = False


def _by_kind(*schemas: type[Schema]) -> Any:
    """The type of an entry that is one of `schemas`, told apart by its `kind`."""
    kinds = {schema.model_fields["kind"].default: schema for schema in schemas}
    union: Any = None
    for kind, schema in kinds.items():
        member: Any = Annotated[schema, Tag(f"<{kind}>")]
        union = member if union is None else union | member
    choose = Discriminator(
        lambda given: f"<{given.get('kind') if isinstance(given, dict) else getattr(given, 'kind', None)}>",
        custom_error_type="value_error",
        custom_error_context={"error": f"needs a `kind`, one of: {', '.join(kinds)}."},
    )
    return Annotated[union, choose]


INPUTS = (ForpCharacters, ForpStream, ForpChanges, Cedrus, Lumina, SyncBox, Pst, ByteMap)
OUTPUTS = (TriggerBox, TriggerBoxPlus, BioSemi, MmbtS, Bbtk, CedrusOutput, UsbParMarker, Parallel, Lsl)

if TYPE_CHECKING:
    AnyInput = InputBox
    AnyOutput = Output
else:
    AnyInput = _by_kind(*INPUTS)
    AnyOutput = _by_kind(*OUTPUTS)
