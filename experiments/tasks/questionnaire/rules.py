"""One trial for each item, attention check or total, so that a resume goes on where it stopped."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from trialrig.config.protocol import Step
from trialrig.config.schema import fault_at
from trialrig.experiments.engine.actions import CARRY_ON, Ask, Choose, Show
from trialrig.experiments.engine.autopilot import Autopilot
from trialrig.experiments.seeds import stream
from trialrig.experiments.task import NO_YES, Column, Log, Row, State, Task, Trial
from trialrig.experiments.tasks.questionnaire.asking import (
    AskNumber,
    answer_check,
    answer_item,
    flag_if_due,
    missing_wording,
    simulated_value,
)
from trialrig.experiments.tasks.questionnaire.form import Form


class Settings(Form, Step):
    paper: bool = False
    attention_checks: Annotated[int, Field(ge=0, le=10)] = 0

    @model_validator(mode="after")
    def _can_be_given(self) -> Self:
        if self.paper and self.wording:
            raise fault_at("paper", "takes no `wording`. Give one or the other.")
        if self.attention_checks and "{answer}" not in self.texts.attention_check:
            raise fault_at(("texts", "attention_check"), "needs {answer} where the answer to pick goes.")
        return self

    def with_files(self, folder: Callable[[str], Path]) -> Self:
        form = self.resolved(folder)
        if form.paper and not form.scoring.scales:
            raise ValueError(f"{form.instrument} has no total that could be entered from paper.")
        return form.model_copy(update={"label": form.label or "".join(filter(str.isalnum, form.instrument))})


class ItemRow(Row):
    """One of `item`, `check` (the position of the answer to pick) and `scale` (a total from paper)."""

    item: int | None = None
    check: int | None = None
    scale: str | None = None
    done: float = 0.0


class Questionnaire(Task[Settings, ItemRow, State]):
    Settings = Settings
    Row = ItemRow
    columns = {
        "item": Column("The item, `check` for an attention check, or the scale of a total from paper."),
        "answer": Column("What the answer is worth before any reversal, or its text; n/a if skipped."),
        "passed": Column("Whether an attention check got the answer that it asked for.", levels=NO_YES),
        "flagged": Column("Whether the answer raised a flag for the operator.", levels=NO_YES),
        "rt": Column("Time from the item's onset to its confirmation.", units="s"),
    }

    def opening_question(self) -> Ask | None:
        return None if self.settings.paper else missing_wording(self.settings)

    def schedule(self, rng: np.random.Generator) -> list[ItemRow]:
        settings, key = self.settings, self.settings.scoring
        if settings.paper:
            # Flagged items come first, so that an interruption is less likely to hide one.
            return [
                *(ItemRow(item=item) for item in key.flags),
                *(ItemRow(scale=name) for name in key.scales),
            ]
        if not settings.worded:
            return []
        if settings.attention_checks >= key.items:
            raise ValueError(
                f"{settings.attention_checks} attention checks need more than {key.items} items."
            )
        rows = [ItemRow(item=item) for item in key.numbers]
        # Never first, last or side by side, where a check would stand out.
        gaps = rng.choice(np.arange(1, key.items), settings.attention_checks, replace=False)
        for gap in sorted(gaps, reverse=True):
            rows.insert(gap, ItemRow(check=int(rng.integers(len(settings.check_options())))))
        return [
            row.model_copy(update={"done": round(index / len(rows), 4)}) for index, row in enumerate(rows)
        ]

    def trial(self, state: State, row: ItemRow, log: Log) -> Trial:
        settings, responses = self.settings, self.context.responses
        if settings.paper:
            yield from self._from_paper(row, log)
            return
        if not row.done:
            yield Choose("instructions", options=CARRY_ON)
        if row.check is not None:
            picked = yield from answer_check(settings, row.check, responses, row.done)
            log.update(item="check", passed=int(picked.position == row.check), rt=picked.rt_s)
        elif row.item is not None:
            value, rt_s, flagged = yield from answer_item(settings, row.item, responses, row.done)
            log.update(item=settings.scoring.column(row.item), answer=value, flagged=int(flagged), rt=rt_s)

    def _from_paper(self, row: ItemRow, log: Log) -> Trial:
        key, item, scale = self.settings.scoring, row.item, row.scale

        def simulated(autopilot: Autopilot) -> float:
            # Every row reads the same simulated sheet, so that the subscales add up to the total.
            rng = stream(autopilot.seed, "paper", key.name)
            sheet = {
                key.column(each): simulated_value(key, each, autopilot.seed, rng) for each in key.numbers
            }
            return sheet[key.column(item)] if item else key.scores(sheet)[str(scale)] or 0.0

        yield Show("on_paper", duration_s=0.1)
        if scale is not None:
            what = f"{key.description}: enter the {scale} score from the paper form"
            log.update(item=scale, answer=(yield AskNumber(what, *key.limits(scale), simulated)))
        elif item is not None:
            values, what = key.values_of(item), f"{key.description}: enter item {item} from the paper form"
            value = yield AskNumber(what, min(values), max(values), simulated)
            flagged = yield from flag_if_due(key, item, value)
            log.update(item=key.column(item), answer=value, flagged=int(flagged))
