"""The first page: the study with its participants, the protocol with its runs, and the rig."""

from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QComboBox, QFileDialog, QWidget

from trialrig.config.documents import shipped_names
from trialrig.experiments.study.overview import HEADINGS
from trialrig.launcher.window.background import Command
from trialrig.launcher.window.desk import Desk
from trialrig.launcher.window.session_actions import SessionActions
from trialrig.launcher.window.tables import Table
from trialrig.launcher.window.widgets import Notice, button, card, choice, column, label, panel, row
from trialrig.launcher.wording import OUTLINE_HEADINGS

_TONES = {
    "finished": "good",
    "aborted": "warn",
    "interrupted": "warn",
    "unreadable": "bad",
    "running": "accent",
}


class StudyPage(QWidget):
    rig_editor_wanted = pyqtSignal()

    def __init__(self, desk: Desk, notice: Notice, go_on: Callable[[], object]) -> None:
        super().__init__()
        self._desk = desk
        self.folder = label("", "hint")
        self.folder.setProperty("path", True)
        study = card(
            "Study", row(button("New…", self._create), button("Open…", self._open), None), self.folder
        )

        self.protocols, self.rigs = choice(), choice(["keyboard and mouse"])
        self.protocols.setPlaceholderText("Choose one")
        self.rigs.setItemData(0, "")
        for box, kind, choose in (
            (self.protocols, "protocol", desk.choose_protocol),
            (self.rigs, "rig", desk.choose_rig),
        ):
            for name in shipped_names(kind):
                box.addItem(name, name)
            box.activated.connect(lambda index, box=box, choose=choose: choose(box.itemData(index)))
        self._about_protocol, self._about_rig = label("", "hint"), label("", "hint")
        browse = button("File…", lambda: self._browse("protocol", desk.choose_protocol))
        self._protocol_card = card("Protocol", row((self.protocols, 1), browse), self._about_protocol)
        browse = button("File…", lambda: self._browse("rig", desk.choose_rig))
        edit = button("Edit…", self.rig_editor_wanted.emit)
        rig = card("Rig", row((self.rigs, 1), browse, edit), self._about_rig)

        self.sessions = Table(HEADINGS, _TONES)
        self.actions_on = SessionActions(desk, notice, self.sessions)
        self._count = label("", "hint")
        heading = row(label("PARTICIPANTS", "heading"), None, self._count)
        sessions = panel(column(heading, (self.sessions, 1), self.actions_on, gap_px=8))

        self.outline, self.summary = Table(OUTLINE_HEADINGS), label("", "hint", wrap=True)
        self.outline.hideColumn(OUTLINE_HEADINGS.index("Task"))
        self.simulation = Command(self)
        self.simulation.said.connect(self.summary.setText)
        self.simulation.failed.connect(self._show_no_outline)
        self.simulation.succeeded.connect(
            lambda table: self.outline.show_rows(line.split("\t") for line in table.splitlines()[1:])
        )
        runs = card("Runs, for the radiographer", (self.outline, 1), self.summary)
        self._next = button("Next: participant", go_on, "primary")
        choices = row((study, 3), (self._protocol_card, 4), (rig, 4))
        self.setLayout(column(choices, (row((sessions, 8), (runs, 5)), 1), row(None, self._next)))

        desk.study_read.connect(self._show_study)
        desk.protocol_read.connect(self._show_protocol)
        desk.rig_read.connect(self._show_rig)
        self._show_study()
        self._show_protocol()

    def _create(self) -> None:
        name, _ = QFileDialog.getSaveFileName(
            self, "Name a folder for the new study", str(Path.home() / "study")
        )
        if name:
            self._desk.open_study(name, create=True)

    def _open(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Open a study's folder", str(Path.home())):
            self._desk.open_study(name)

    def _browse(self, kind: str, choose: Callable[[str], None]) -> None:
        name, _ = QFileDialog.getOpenFileName(self, f"Open a {kind}", str(Path.home()), "YAML (*.yaml *.yml)")
        if name:
            choose(name)

    def _show_study(self) -> None:
        desk = self._desk
        if desk.study:
            self.folder.setText(str(desk.study.root))
        self.sessions.while_empty = (
            "Nobody yet." if desk.study else "Begin by creating a study, or opening one."
        )
        for heading in ("Group", "Protocol"):
            values = {standing.cells()[HEADINGS.index(heading)] for standing in desk.standings} - {""}
            self.sessions.setColumnHidden(
                HEADINGS.index(heading), len(values) < (1 if heading == "Group" else 2)
            )
        self.actions_on.show_standings()
        finished = sum(one.status == "finished" and one.way == "live" for one in desk.standings)
        self._count.setText(f"Live sessions finished: {finished}" if desk.study else "")

    def _show_protocol(self) -> None:
        desk = self._desk
        self._protocol_card.setEnabled(desk.study is not None and not desk.opening)
        _select(self.protocols, desk.protocol_source)
        self._about_protocol.setText(desk.protocol.description if desk.protocol else "")
        self._next.setEnabled(desk.protocol is not None)
        self.outline.show_rows([])
        self.outline.while_empty = "Simulating the protocol…" if desk.protocol else "Choose a protocol."
        self.summary.clear()
        self.simulation.cancel()
        if desk.protocol:
            self.simulation.start("outline", desk.protocol_source)

    def _show_no_outline(self, why: str) -> None:
        self.outline.while_empty = why
        self.outline.show_rows([])
        self.summary.clear()

    def _show_rig(self) -> None:
        _select(self.rigs, self._desk.rig_source)
        self._about_rig.setText(self._desk.rig.description if self._desk.rig else "")


def _select(box: QComboBox, source: str) -> None:
    if source and box.findData(source) < 0:
        box.addItem(Path(source).name, source)
    box.setCurrentIndex(box.findData(source))
