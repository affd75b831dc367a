import pytest

from trialrig.config.documents import shipped_names
from trialrig.config.errors import InputError
from trialrig.config.rig import Rig, load_rig

BOX = "inputs:\n  box: {kind: lumina, port: COM3}\n"


@pytest.mark.parametrize("name", shipped_names("rig"))
def test_a_shipped_rig_survives_the_journals_header(name):
    rig = load_rig(name)
    assert Rig.model_validate(rig.model_dump(mode="json")) == rig


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("inputs:\n  box: {kind: luminna, port: COM3}", "line 2: inputs.box: needs a `kind`, one of: forp-"),
        ("inputs:\n  box: lumina", "line 2: inputs.box: needs a `kind`"),
        ("inputs:\n  box: {kind: lumina}", "line 2: inputs.box: needs a `serial_number` or a `port`"),
        (
            "inputs:\n  box:\n    kind: pst\n    prot: COM3",
            "line 4: inputs.box.prot: unknown key 'prot'. Did",
        ),
        ("inputs:\n  box: {kind: pst, port: 'loop://'}", "should be a port of this computer"),
        (
            "inputs:\n  b: {kind: syncbox, port: COM3, buttons: {a: 53}}",
            "one ASCII character, or a byte such",
        ),
        (
            "inputs:\n  b: {kind: syncbox, port: COM3, buttons: {a: 5, b: 0x35}}",
            "buttons.b: is sent just as 'a'",
        ),
        (BOX + "responses: {left: box.7}", "line 3: responses.left: unknown button 'box.7'"),
        (
            BOX + "responses: {left: box.1}\nscanner: {pulse: box.1, dummies_send_pulses: no}",
            "line 4: scanner.pulse: 'box.1' is already used for responses.left",
        ),
        (BOX + "abort_key: box.1", "unknown button 'box.1'"),
        (
            BOX + "markers:\n- {kind: biosemi, port: com3}",
            "line 4: markers.1.port: com3 is already used for 'box'",
        ),
        ("markers:\n- {kind: lsl}\n- {kind: lsl}", "line 3: markers.2: another device is called 'lsl'"),
        ("markers:\n- {kind: mmbt-s, port: COM3}", "markers.1.switch: this key is required"),
        ("markers:\n- {kind: mmbt-s, port: COM3, switch: S, baud: 1200}", "1200 resets"),
        ("markers:\n- {kind: mmbt-s, port: COM3, switch: P, pulse_ms: 2}", "is always 8"),
        ("markers:\n- {kind: cedrus-output, input: pad}", "unknown Cedrus input 'pad'"),
    ],
)
def test_a_slip_is_named_with_its_line(text, message, write):
    with pytest.raises(InputError) as caught:
        load_rig(write("rig.yaml", text))
    assert message in str(caught.value)


def test_a_rig_with_serial_buttons_hears_no_response_key_unless_rehearsing():
    rig = load_rig("fmri")
    assert rig.keyboard_keys() == {"escape", "f9", "f12"}
    assert rig.stand_in_keys() == {"left": "box.1", "right": "box.2", "down": "box.3", "up": "box.4"}
