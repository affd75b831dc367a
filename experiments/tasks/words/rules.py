"""One words trial: fixation, then a word to call threatening or safe. There is no feedback."""

import numpy as np

from trialrig.experiments.engine.actions import Choose, Show
from trialrig.experiments.task import NO_YES, SIDES, Column, Log, State, Task, Trial
from trialrig.experiments.tasks.words.schedule import WordRow, make_schedule
from trialrig.experiments.tasks.words.settings import Settings


class Words(Task[Settings, WordRow, State]):
    Settings = Settings
    Row = WordRow
    model = "words.ddm"
    markers = {"threat_word": 20, "neutral_word": 21, "left": 30, "right": 31}
    columns = {
        "word": Column("The word shown."),
        "stimulus": Column(
            "The word's class in the list.", levels={"threat": "threat", "neutral": "neutral"}
        ),
        "category": Column("The word's category in the list, such as social or physical."),
        "threat_side": Column("The button that means threatening.", levels=SIDES),
        "deadline": Column("The time allowed for a response.", units="s"),
        "choice": Column("The answer; n/a for a miss.", levels={"threat": "threatening", "safe": "safe"}),
        "correct": Column("Whether the answer agrees with the list.", levels=NO_YES),
        "rt": Column("Time from the onset of the word to the press.", units="s"),
    }

    def schedule(self, rng: np.random.Generator) -> list[WordRow]:
        return make_schedule(self.settings, rng)

    def trial(self, state: State, row: WordRow, log: Log) -> Trial:
        side, window_s = self._threat_side(), self.settings.response_window_s
        sides = {"threat_side": side}
        if row.starts_block and not self.settings.scanner:
            yield Choose("sides", sides, options={"left": None, "right": None})
            yield Show("blank", duration_s=1.0)
        log.update(word=row.word, stimulus=row.stimulus, category=row.category, deadline=window_s, **sides)
        yield Show("cross", sides, duration_s=row.fixation_s)
        choice = yield Choose(
            "word",
            {"text": row.word, **sides},
            options={button: "threat" if button == side else "safe" for button in ("left", "right")},
            timeout_s=window_s,
            marker=f"{row.stimulus}_word",
            press_markers=SIDES,
        )
        if choice:
            correct = (choice.value == "threat") == (row.stimulus == "threat")
            log.update(choice=choice.value, correct=int(correct), rt=choice.rt_s)

    def _threat_side(self) -> str:
        if self.settings.threat_side != "counterbalanced":
            return self.settings.threat_side
        # Each pair of ranks has both sides. Plain alternation would tie the side to a battery's six orders.
        rank = self.context.rank
        return ("left", "right")[(rank + rank // 6 + rank // 12) % 2]
