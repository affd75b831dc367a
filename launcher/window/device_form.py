"""The fields of one device of a rig: its kind, its port, and whatever that kind has no default for."""

from collections.abc import Mapping, Sequence
from typing import Any

import yaml
from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QLineEdit, QWidget

from trialrig.config.schema import Schema
from trialrig.hardware.ports import FoundPort
from trialrig.launcher.window.widgets import choice, column, empty, form, holder, label

_EXAMPLES = {"buttons": "{index: a, middle: b}", "switch": "P or S", "address": "0x378", "baud": "9600"}
_PLACES = ("port", "serial_number")


class DeviceForm(QWidget):
    """Keys that it has no field for are kept, for as long as the kind stays the same."""

    kind_chosen = pyqtSignal()

    def __init__(self, nothing: str, schemas: Sequence[type[Schema]]) -> None:
        super().__init__()
        self._schemas = {schema.model_fields["kind"].default: schema for schema in schemas}
        self._given: Mapping[str, Any] = {}
        self.kind, self.port = choice([nothing, *self._schemas]), choice()
        self.port.setEditable(True)
        self._about = label("", "hint", wrap=True)
        self.extras: dict[str, QLineEdit] = {}
        self._extras = column()
        self._port_row = holder(form({"Port": self.port}))
        self.setLayout(column(form({"Kind": self.kind}), self._port_row, self._extras, self._about, gap_px=6))
        self.kind.currentIndexChanged.connect(self._show_kind)
        self.kind.activated.connect(self.kind_chosen)

    @property
    def schema(self) -> type[Schema] | None:
        return self._schemas.get(self.kind.currentText())

    def show_device(self, given: Mapping[str, Any], ports: Sequence[FoundPort]) -> None:
        self._given = given
        self.kind.setCurrentIndex(max(self.kind.findText(given.get("kind", "")), 0))
        self._show_kind()
        self.port.clear()
        if place := {key: given[key] for key in _PLACES if given.get(key)}:
            self.port.addItem(", ".join(place.values()), place)
        for found in ports:
            # A serial number stays the same when a port's name does not.
            place = {"serial_number": found.serial_number} if found.serial_number else {"port": found.device}
            self.port.addItem(str(found), place)
        self.port.setCurrentIndex(0 if any(map(given.get, _PLACES)) else -1)

    def values(self) -> dict[str, Any] | None:
        if self.schema is None:
            return None
        values = {key: value for key, value in self._kept().items() if key not in (*_PLACES, *self.extras)}
        values |= {"kind": self.kind.currentText()}
        if self.port.isEnabled() and (typed := self.port.currentText().strip()):
            values |= self.port.itemData(self.port.findText(typed)) or {"port": typed}
        return values | {key: _parsed(field.text()) for key, field in self.extras.items() if field.text()}

    def _kept(self) -> Mapping[str, Any]:
        return self._given if self._given.get("kind") == self.kind.currentText() else {}

    def _show_kind(self) -> None:
        fields = self.schema.model_fields if self.schema else {}
        self.port.setEnabled("port" in fields)
        self._port_row.setVisible("port" in fields)
        self._about.setVisible(self.schema is not None)
        self._about.setText(self.schema.__doc__ if self.schema else "")
        self.extras = {key: QLineEdit() for key, field in fields.items() if field.is_required()}
        for key, field in self.extras.items():
            field.setPlaceholderText(_EXAMPLES.get(key, ""))
            value = self._kept().get(key, "")
            field.setText(
                yaml.safe_dump(value, default_flow_style=True).strip()
                if isinstance(value, dict)
                else str(value)
            )
        empty(self._extras)
        self._extras.addLayout(form({key.capitalize(): field for key, field in self.extras.items()}))


def _parsed(text: str) -> Any:
    try:
        return yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError:
        return text
