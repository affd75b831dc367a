"""The first page: the study with its participants, the protocol with its runs, and the rig."""

from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QComboBox, QFileDialog, QLineEdit, QWidget

from trialrig.config.documents import shipped_names
from trialrig.experiments.plan import SessionId
from trialrig.experiments.study.corrections import correct_id
from trialrig.experiments.study.overview import HEADINGS, Standing
from trialrig.launcher.window.background import Command
from trialrig.launcher.window.desk import Desk
from trialrig.launcher.window.tables import Table
from trialrig.launcher.window.widgets import Notice, button, card, choice, column, holder, label, row
from trialrig.launcher.wording import OUTLINE_HEADINGS

_TONES = {
    "finished": "good",
    "aborted": "warn",
    "interrupted": "warn",
    "unreadable": "bad",
    "running": "accent",
}


class StudyPage(QWidget):
    session_chosen = pyqtSignal(object)
    rig_editor_wanted = pyqtSignal()

    def __init__(self, desk: Desk, notice: Notice, go_on: Callable[[], object]) -> None:
        super().__init__()
        self._desk, self._notice = desk, notice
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
        self.sessions.itemSelectionChanged.connect(self._offer_actions)
        self.sessions.activated.connect(self._choose_session)
        self._select = button("Select", self._choose_session)
        self._correct = button("Correct id…", self._begin_correction)
        self._count = label("", "hint")
        self.right_participant, self.right_session = QLineEdit(), QLineEdit()
        self._correction = holder(
            row(
                label("Right id"),
                (self.right_participant, 2),
                label("Session"),
                (self.right_session, 1),
                button("Correct", self._correct_id, "primary"),
                button("Cancel", self._offer_actions),
            )
        )
        self._actions = holder(
            row(self._select, self._correct, button("Refresh", desk.refresh), None, self._count)
        )
        sessions = card("Participants", (self.sessions, 1), self._actions, self._correction)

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
        self.setLayout(column(choices, (row((sessions, 7), (runs, 5)), 1), row(None, self._next)))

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
        self._protocol_card.setEnabled(desk.study is not None)
        if desk.study:
            self.folder.setText(str(desk.study.root))
        self.sessions.while_empty = (
            "Nobody yet." if desk.study else "Begin by creating a study, or opening one."
        )
        self.sessions.show_rows(standing.cells() for standing in desk.standings)
        for heading in ("Group", "Protocol"):
            values = {standing.cells()[HEADINGS.index(heading)] for standing in desk.standings} - {""}
            self.sessions.setColumnHidden(
                HEADINGS.index(heading), len(values) < (1 if heading == "Group" else 2)
            )
        finished = sum(one.status == "finished" and one.way == "live" for one in desk.standings)
        self._count.setText(f"Live sessions finished: {finished}" if desk.study else "")
        self._offer_actions()

    def _show_protocol(self) -> None:
        desk = self._desk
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

    def _selected(self) -> Standing | None:
        return self._desk.standings[self.sessions.currentRow()] if self.sessions.selectedItems() else None

    def _offer_actions(self) -> None:
        chosen = self._selected()
        self._correction.hide()
        self._actions.show()
        self._select.setEnabled(chosen is not None)
        self._select.setText("Resume…" if chosen and chosen.resumable else "Select")
        self._correct.setEnabled(chosen is not None and chosen.status not in ("enrolled", "running"))

    def _choose_session(self) -> None:
        if chosen := self._selected():
            self.session_chosen.emit(chosen.who)

    def _begin_correction(self) -> None:
        if chosen := self._selected():
            self.right_participant.setText(chosen.who.participant)
            self.right_session.setText(chosen.who.session)
            self._correction.show()
            self.right_participant.setFocus()
            self.right_participant.selectAll()
            self._actions.hide()

    def _correct_id(self) -> None:
        chosen, study = self._selected(), self._desk.study
        typed = self.right_participant.text().strip(), self.right_session.text().strip()
        if chosen is None or study is None:
            return

        def done(_: None) -> None:
            text = f"{chosen.who} is now {SessionId.checked(*typed)}, and the logbook says so. Analyse again."
            self._notice.report(text, "good")
            self._desk.refresh()

        self._desk.worker.run(lambda: correct_id(study, chosen.who, SessionId.checked(*typed)), done)


def _select(box: QComboBox, source: str) -> None:
    if source and box.findData(source) < 0:
        box.addItem(Path(source).name, source)
    box.setCurrentIndex(box.findData(source))
