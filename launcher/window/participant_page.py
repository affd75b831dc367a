"""Who is next: their id, their demographics and their group."""

from collections import Counter
from collections.abc import Callable
from itertools import pairwise

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QComboBox, QLineEdit, QWidget

from trialrig.experiments.plan import SessionId
from trialrig.experiments.study.booking import computer_token
from trialrig.experiments.study.overview import Standing, next_session
from trialrig.experiments.study.participants import LEVELS, reserve_next_id
from trialrig.launcher.window.desk import Desk
from trialrig.launcher.window.tables import Table
from trialrig.launcher.window.widgets import Notice, button, card, choice, column, empty, form, label, row


class ParticipantPage(QWidget):
    changed = pyqtSignal()

    def __init__(self, desk: Desk, go_on: Callable[[], object]) -> None:
        super().__init__()
        self._desk, self._go_on = desk, go_on
        self.participant, self.session, self.group = QLineEdit(), QLineEdit("1"), choice()
        self.participant.setProperty("role", "figure")
        self.participant.textChanged.connect(self._show_demographics)
        for field in (self.participant, self.session):
            field.setMaxLength(36)
            field.textChanged.connect(self._show_history)
        identity = form(
            {
                "Id": row((self.participant, 1), button("Next free id", self.take_next_id)),
                "Session": self.session,
                "Group": self.group,
            }
        )
        hint = label("A code of letters and digits, never a name.", "hint")
        self.history = Notice()
        self.fields: dict[str, QLineEdit | QComboBox] = {}
        self._demographics = column()
        self._shows_known = False
        left = column(
            card("Participant", identity, hint),
            self.history,
            card(
                "Demographics", self._demographics, label("Saved in participants.tsv at the start.", "hint")
            ),
            None,
        )
        self.groups, self._balance = Table(("Group", "Participants so far")), label("", "hint", wrap=True)
        right = card("Groups and orders", (self.groups, 1), self._balance)
        self._next = button("Next: check and start", go_on, "primary")
        self.setLayout(column((row((left, 3), (right, 2)), 1), row(None, self._next)))
        desk.study_opened.connect(self.clear)
        desk.protocol_read.connect(self._show_protocol)
        desk.study_read.connect(self._notice_enrolment)
        desk.study_read.connect(self._show_groups)
        desk.study_read.connect(self._show_history)

    def who(self) -> SessionId:
        """As typed. It is checked at the start."""
        participant, session = self.participant.text().strip(), self.session.text().strip()
        return SessionId(participant.removeprefix("sub-"), session.removeprefix("ses-"))

    def standing(self) -> Standing | None:
        return next((one for one in self._desk.standings if one.who == self.who() and one.begun), None)

    def demographics(self) -> dict[str, str]:
        return {
            name: field.text() if isinstance(field, QLineEdit) else field.currentText()
            for name, field in self.fields.items()
        }

    def chosen_group(self) -> str | None:
        return self.group.currentText() if self.group.currentIndex() > 0 else None

    def select(self, who: SessionId) -> None:
        self.participant.setText(who.participant)
        self.session.setText(who.session or "1")

    def clear(self) -> None:
        self.select(SessionId("", "1"))
        self.group.setCurrentIndex(0)
        self._fill({})

    def take_next_id(self) -> None:
        if study := self._desk.study:
            typed = self.who()

            def offer(participant: str) -> None:
                if self.who() == typed:
                    self.select(SessionId(participant, "1"))

            self._desk.worker.run(lambda: reserve_next_id(study, computer_token()), offer)
            self._desk.refresh()

    def _show_protocol(self) -> None:
        if (protocol := self._desk.protocol) is None:
            return
        self.group.clear()
        unnamed = "automatic" if protocol.allocate_groups else "choose one"
        self.group.addItems([unnamed if protocol.groups else "this protocol has none", *protocol.groups])
        entered = self.demographics()
        self.fields = {
            name: choice(["", *LEVELS[name]]) if name in LEVELS else QLineEdit()
            for name in ("age", *LEVELS, *protocol.stratify_by)
        }
        empty(self._demographics)
        self._demographics.addLayout(
            form(
                {
                    name.replace("_", " ").capitalize() + " (needed)" * (name in protocol.stratify_by): field
                    for name, field in self.fields.items()
                }
            )
        )
        order: list[QWidget] = [self.group, *self.fields.values(), self._next]
        for earlier, later in pairwise(order):
            self.setTabOrder(earlier, later)
        self._fill(entered)
        self._show_groups()
        self._show_history()

    def _fill(self, values: dict[str, str]) -> None:
        for name, field in self.fields.items():
            if isinstance(field, QLineEdit):
                field.setText(values.get(name, ""))
            else:
                field.setCurrentIndex(max(field.findText(values.get(name, "")), 0))

    def _show_demographics(self) -> None:
        """What the study knows of this id. Another person's values never stay behind in the form."""
        known = self._desk.demographics.get(self.who().participant)
        if known is not None or self._shows_known:
            self._fill(known or {})
            self.group.setCurrentIndex(0)
        self._shows_known = known is not None

    def _notice_enrolment(self) -> None:
        """Once a start has saved the form, its values are somebody's."""
        self._shows_known |= self.who().participant in self._desk.demographics

    def _show_groups(self) -> None:
        if (protocol := self._desk.protocol) is None:
            return
        live = [one for one in self._desk.standings if one.way == "live" and one.protocol == protocol.name]
        sizes = Counter({one.who.participant: one.group for one in live}.values())
        self.groups.show_rows((group or "all", str(sizes[group])) for group in protocol.groups or [""])
        alike = (
            f" among those of the same {' and '.join(protocol.stratify_by)}" if protocol.stratify_by else ""
        )
        joins = (
            f"joins the smallest group{alike}, and " if protocol.groups and protocol.allocate_groups else ""
        )
        self._balance.setText(
            f"At the start, a new participant {joins}gets the next counterbalanced order. "
            "Sessions that are running in other rooms count too. A returning participant keeps their place."
        )

    def _show_history(self) -> None:
        who, this = self.who(), self.standing()
        earlier = [
            one for one in self._desk.standings if one.who.participant == who.participant and one.begun
        ]
        group = self._hold_group(earlier)
        if this and this.resumable:
            text = f"Session {who.session} of {who.participant} was {this.status} at {this.progress}."
            self.history.say(text, "info", {"Resume…": self._offer_resume})
        elif this and who.session:
            free = next_session(self._desk.standings, who.participant)
            text = f"{who.participant} already has session {who.session} ({this.status}). Is this the same person?"
            actions = {
                f"Yes, session {free}": lambda: self.session.setText(free),
                "No, new id": self.take_next_id,
            }
            self.history.say(text, "bad", actions)
        elif earlier:
            visits = ", ".join(f"session {one.who.session} {one.started}".strip() for one in earlier)
            text = f"{who.participant} has been here before: {visits}. Check that it is the same person."
            self.history.say(text + f" They stay in the group {group}." * bool(group), "warn")
        else:
            self.history.hide()
        self._next.setEnabled(all(who) and (this is None or this.resumable))
        self.changed.emit()

    def _hold_group(self, earlier: list[Standing]) -> str:
        """Show a returning participant's group, and allow no other. Pilots are placed apart."""
        if (protocol := self._desk.protocol) is None:
            return ""
        placed = [one for one in earlier if one.way == "live" and one.group in protocol.groups]
        placed.sort(key=lambda one: one.protocol == protocol.name)
        group = placed[-1].group if placed else ""
        if group:
            self.group.setCurrentText(group)
        elif not self.group.isEnabled():
            self.group.setCurrentIndex(0)
        self.group.setEnabled(bool(protocol.groups) and not group)
        return group

    def _offer_resume(self) -> None:
        self._show_history()
        self._go_on()
