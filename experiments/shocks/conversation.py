"""Runs one dialogue at a time: sends its questions and cues out as records, and takes the replies in."""

from collections.abc import Callable

from trialrig.experiments.engine.interfaces import Record
from trialrig.experiments.shocks.dialogue import Cue, Dialogue, Question, Reply


class Conversation:
    def __init__(
        self,
        now_ns: Callable[[], int],
        publish: Callable[[list[Record]], None],
        before_asking: Callable[[], None],
    ) -> None:
        # The presentation's call that the dialogue serves.
        self.called_ns = 0
        # Whether questions answer themselves, as on autopilot.
        self.unattended = False
        self._now_ns = now_ns
        self._publish = publish
        self._before_asking = before_asking
        self._dialogue: Dialogue[None] | None = None
        self._has_begun = False
        self._awaited: Question | Cue | None = None
        self._awaited_ns = self._sent_ns = 0

    @property
    def busy(self) -> bool:
        return self._dialogue is not None

    def send(self, kind: str, /, **fields: object) -> int:
        # A record's time is its name, so no two may share one, even on a simulation's clock.
        self._sent_ns = max(self._now_ns(), self._sent_ns + 1)
        self._publish([{"type": kind, "t_ns": self._sent_ns, **fields}])
        return self._sent_ns

    def drop(self) -> None:
        """Abandon the dialogue and withdraw its question."""
        if isinstance(self._awaited, Question):
            self._awaited = None
            self.send("question_withdrawn", to=self._awaited_ns)
        dialogue, self._dialogue = self._dialogue, None
        if dialogue:
            dialogue.close()

    def begin(self, dialogue: Dialogue[None], after_cue: bool = False) -> None:
        """With `after_cue`, a cue that is still out is answered first."""
        self.drop()
        self._dialogue, self._has_begun = dialogue, False
        if not (after_cue and self._awaited):
            self._advance(None)

    def hear(self, record: Record) -> None:
        """Take an `answer` or a `shock_reply`, if it is the one that is awaited."""
        awaited = self._awaited
        if awaited is None or record["to"] != self._awaited_ns:
            return
        if isinstance(awaited, Cue) and record["type"] == "shock_reply":
            self._advance(Reply(record["value"], self._awaited_ns, record["t_ns"]))
        elif (
            isinstance(awaited, Question) and record["type"] == "answer" and awaited.allows(record["answer"])
        ):
            self._advance(Reply(record["answer"], self._awaited_ns, record["t_ns"]))

    def _advance(self, reply: Reply | None) -> None:
        self._awaited = None
        while self._dialogue and not self._awaited:
            try:
                step = self._dialogue.send(reply) if reply and self._has_begun else next(self._dialogue)
            except StopIteration:
                self._dialogue = None
                return
            self._has_begun = True
            self._before_asking()
            if isinstance(step, Cue):
                t_ns = self.send("shock_cue", called_ns=self.called_ns, cue=step.name, **step.values)
            else:
                about = {"text": step.text, "answers": list(step.answers), "topic": step.topic}
                t_ns = self.send("question", **about, details={**step.details, "also": list(step.also)})
                if self.unattended:
                    reply = Reply(step.unattended, t_ns, self.send("answer", to=t_ns, answer=step.unattended))
                    continue
            self._awaited, self._awaited_ns = step, t_ns
