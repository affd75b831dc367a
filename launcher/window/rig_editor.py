"""Makes or edits a rig file, while showing the presses and pulses that arrive."""

import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, get_args

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QHideEvent
from PyQt6.QtWidgets import QCheckBox, QFileDialog, QGridLayout, QLineEdit, QSpinBox, QWidget

from trialrig.config.devices import INPUTS, OUTPUTS
from trialrig.config.rig import KEYS, Response, Rig
from trialrig.experiments.engine.interfaces import Record
from trialrig.hardware.monitor import describe, watch_inputs
from trialrig.hardware.ports import FoundPort, list_ports
from trialrig.launcher.rig_files import checked_rig, save_rig
from trialrig.launcher.window.background import Command, Worker
from trialrig.launcher.window.desk import Desk
from trialrig.launcher.window.device_form import DeviceForm
from trialrig.launcher.window.key_guard import KeyGuard
from trialrig.launcher.window.tables import Log
from trialrig.launcher.window.theme import set_tone
from trialrig.launcher.window.widgets import (
    Notice,
    button,
    card,
    choice,
    column,
    form,
    holder,
    label,
    row,
    scrolling,
)

_PULSE = "scanner pulse"
_DUMMIES = {"send no pulses": False, "send pulses": True}


class RigEditor(QWidget):
    def __init__(self, desk: Desk, notice: Notice, guard: KeyGuard, leave: Callable[[], object]) -> None:
        super().__init__()
        self._desk, self._notice, self._guard, self._leave = desk, notice, guard, leave
        self.worker, self._stop = Worker(self), threading.Event()
        self._given: dict[str, Any] = {}
        self._box_name, self._learning = "box", ""
        self._heard_ns: dict[str, list[int]] = {}

        self.monitor, self.refresh_hz = QSpinBox(), QLineEdit()
        self.monitor.setRange(1, 16)
        self.refresh_hz.setPlaceholderText("as measured")
        self.mirrored, self.pointer = QCheckBox("Mirror left and right"), QCheckBox("Mouse or touch responds")
        fields = form({"Monitor": self.monitor, "Refresh (Hz)": self.refresh_hz})
        display = card("Participant's display", fields, row(self.mirrored, self.pointer))
        self.box, self.markers = DeviceForm("keyboard-type", INPUTS), DeviceForm("none", OUTPUTS)
        self.box.kind_chosen.connect(self._stop_listening)
        self.keyboard, self.finder = choice(), Command(self)
        self.finder.succeeded.connect(self._offer_keyboards)
        kept = "A stimulator with its limits, and further devices, are written in the file, and kept."
        left = column(
            display,
            card("Button box", self.box, form({"Keys from": self.keyboard})),
            card("Markers", self.markers),
            label(kept, "hint", wrap=True),
            None,
            gap_px=8,
        )

        grid = QGridLayout()
        grid.setColumnMinimumWidth(0, 120)
        self.buttons = {name: QLineEdit() for name in (*get_args(Response), _PULSE)}
        self.learners = {name: button("Set by pressing", partial(self._learn, name)) for name in self.buttons}
        self.lamps = {name: label("", "hint") for name in self.buttons}
        for line, (name, field) in enumerate(self.buttons.items()):
            field.setPlaceholderText("none")
            self.lamps[name].setFixedWidth(130)
            for position, part in enumerate(
                (label(name.capitalize()), field, self.learners[name], self.lamps[name])
            ):
                grid.addWidget(part, line, position)
        self.dummies = choice(_DUMMIES)
        self.dummies.setPlaceholderText("ask the physicist")
        grid.addWidget(label("Dummy volumes"), len(self.buttons), 0)
        grid.addWidget(self.dummies, len(self.buttons), 1)
        self.heard = Log()
        self.listen = button("Listen", self._toggle_listening)
        hint = label("Shows each press and pulse as it arrives.", "hint")
        right = card("Buttons and pulses", grid, row(self.listen, (hint, 1)), (self.heard, 1))
        actions = row(button("Find devices again", self._find_again), None, button("Cancel", leave))
        actions.addWidget(button("Save as…", self._choose_file, "primary"))
        scrolled = scrolling(holder(left))
        scrolled.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(column((row((scrolled, 4), (right, 5)), 1), actions))

    def begin(self, rig: Rig) -> None:
        given = rig.model_dump(mode="json", exclude_unset=True, serialize_as_any=True)
        self.monitor.setValue(rig.display.monitor)
        self.refresh_hz.setText(f"{rig.display.refresh_hz:g}" if rig.display.refresh_hz else "")
        self.mirrored.setChecked(rig.display.mirror_horizontal)
        self.pointer.setChecked(rig.pointer)
        named: dict[Any, list[str]] = {**rig.responses, _PULSE: [rig.scanner.pulse] if rig.scanner else []}
        for name, field in self.buttons.items():
            field.setText(", ".join(named.get(name, ())))
        self.dummies.setCurrentIndex(int(rig.scanner.dummies_send_pulses) if rig.scanner else -1)
        self._box_name = next(iter(rig.inputs), "box")
        self.keyboard.clear()
        self.keyboard.addItem("any keyboard, yours too", [])
        if rig.box_keyboards:
            self.keyboard.addItem(" and ".join(rig.box_keyboards), rig.box_keyboards)
            self.keyboard.setCurrentIndex(1)
        self._show_devices(given, ())
        self._find_again()

    def values(self) -> dict[str, Any]:
        given = self._given
        named = {name: self._named(name) for name in self.buttons}
        display = {"monitor": self.monitor.value(), "mirror_horizontal": self.mirrored.isChecked()}
        values: dict[str, Any] = given | {
            "display": given.get("display", {})
            | display
            | {"refresh_hz": self.refresh_hz.text().strip() or None},
            "inputs": self._inputs(),
            "responses": {name: buttons for name, buttons in named.items() if buttons and name != _PULSE},
            "pointer": self.pointer.isChecked(),
            "markers": [*filter(None, [self.markers.values()]), *given.get("markers", [])[1:]],
            "scanner": None,
        }
        values.pop("box_keyboards", None)
        if keyboards := self.keyboard.currentData():
            values["box_keyboards"] = keyboards
        if named[_PULSE]:
            values["scanner"] = (given.get("scanner") or {}) | {"pulse": self.buttons[_PULSE].text().strip()}
            if self.dummies.currentText():
                values["scanner"]["dummies_send_pulses"] = _DUMMIES[self.dummies.currentText()]
        return values

    def save(self, file: Path) -> None:
        def saved(_: None) -> None:
            self._desk.choose_rig(str(file))
            self._leave()
            self._notice.report(f"The rig is saved as {file}.", "good")

        # A working level holds only on a rig of the same name, so only a new file gets a new one.
        name = {} if file == Path(self._desk.rig_source) else {"name": file.stem}
        self._desk.worker.run(partial(save_rig, self.values() | name, file), saved)

    def hideEvent(self, a0: QHideEvent | None) -> None:
        self._stop_listening()

    def _named(self, name: str) -> list[str]:
        return self.buttons[name].text().replace(",", " ").split()

    def _inputs(self) -> dict[str, Any]:
        inputs = self._given.get("inputs", {}) | {self._box_name: self.box.values()}
        return {name: box for name, box in inputs.items() if box}

    def _show_devices(self, given: dict[str, Any], ports: Sequence[FoundPort]) -> None:
        self._given = given
        self.box.show_device(given.get("inputs", {}).get(self._box_name, {}), ports)
        self.markers.show_device(next(iter(given.get("markers", [])), {}), ports)

    def _find_again(self) -> None:
        def show(ports: Sequence[FoundPort]) -> None:
            for device in (self.box, self.markers):
                device.show_device(device.values() or {}, ports)
            self.heard.show_rows([("Found", str(port)) for port in ports] or [("Found", "no serial port")])

        self._desk.worker.run(list_ports, show)
        # Psychtoolbox looks for devices only once in a process.
        self.finder.start("keyboards")

    def _offer_keyboards(self, listed: str) -> None:
        for name in listed.splitlines():
            if self.keyboard.findText(name) < 0:
                self.keyboard.addItem(name, [name])

    def _choose_file(self) -> None:
        def ask(_: Rig) -> None:
            source = Path(self._desk.rig_source)
            offered = source if source.is_file() else Path.home() / "rig.yaml"
            if name := QFileDialog.getSaveFileName(self, "Save the rig", str(offered), "YAML (*.yaml)")[0]:
                self.save(Path(name) if Path(name).suffix else Path(name).with_suffix(".yaml"))

        self._stop_listening()
        if self._named(_PULSE) and not self.dummies.currentText():
            self._notice.report(
                "Choose whether dummy volumes send pulses. It decides which pulse is time zero."
            )
        else:
            self._desk.worker.run(partial(checked_rig, self.values()), ask)

    def _learn(self, name: str) -> None:
        if self._guard.listener is None:
            self._toggle_listening()
        self._learning = name
        self._show_lamps()

    def _toggle_listening(self) -> None:
        if self._guard.listener:
            self._stop_listening()
            return
        stop = self._stop = threading.Event()
        self._guard.listener = self._hear_key
        self.listen.setText("Stop listening")
        self._heard_ns = {}
        if inputs := self._inputs():
            tell = partial(self.worker.in_window, self._hear_port)
            # Knowing the stimulator keeps a box's greeting off its port, where any byte gives a shock.
            devices = {"inputs": inputs, "stimulator": self._given.get("stimulator")}
            self.worker.run(
                lambda: watch_inputs(checked_rig(devices), tell, stop), otherwise=self._cannot_listen
            )

    def _cannot_listen(self, why: str) -> None:
        self._stop_listening()
        self._notice.report(why)

    def _stop_listening(self) -> None:
        self._stop.set()
        self._guard.listener, self._learning = None, ""
        self.listen.setText("Listen")
        self._show_lamps()

    def _hear_key(self, key: str, pressed: bool) -> bool:
        """Tab and Enter still work the window, unless a button is being learnt."""
        heard = key in KEYS and (bool(self._learning) or key not in ("tab", "return"))
        if heard and pressed:
            self._hear(key, time.perf_counter_ns())
        return heard

    def _hear_port(self, record: Record) -> None:
        if record["type"] == "other_input" and record["down"]:
            self._hear(record["button"], record["t_ns"])
        elif record["type"] == "unknown_input" or record.get("kind") == "device_lost":
            self.heard.add(describe(record) or "")

    def _hear(self, pressed: str, t_ns: int) -> None:
        # A scanner that is running would otherwise get in before the finger.
        if self._learning == _PULSE or (self._learning and pressed not in self._named(_PULSE)):
            for name, field in self.buttons.items():
                others = [one for one in self._named(name) if one != pressed]
                field.setText(pressed if name == self._learning else ", ".join(others))
            self._learning = ""
        meaning = next((name for name in self.buttons if pressed in self._named(name)), "")
        self._heard_ns.setdefault(meaning, []).append(t_ns)
        self.heard.add(f"{pressed}: {meaning or 'not used'}")
        self._show_lamps(meaning)

    def _show_lamps(self, latest: str = "") -> None:
        for name, lamp in self.lamps.items():
            times_ns = self._heard_ns.get(name, [])
            text = f"● {len(times_ns)}" if times_ns else ""
            if name == _PULSE and len(times_ns) > 1:
                text += f", {(times_ns[-1] - times_ns[-2]) / 1e9:.3f} s apart"
            lamp.setText("Waiting for it…" if name == self._learning else text)
            set_tone(lamp, "warn" if name == self._learning else "good" if name == latest else "")
