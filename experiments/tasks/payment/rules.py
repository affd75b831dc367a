"""Adds a base payment to what the tasks have earned, and shows the sum."""

from typing import Annotated

import numpy as np
from pydantic import Field

from trialrig.config.protocol import Step
from trialrig.config.schema import Schema
from trialrig.experiments.engine.actions import Ask, Show
from trialrig.experiments.engine.stage import Stage
from trialrig.experiments.task import Column, Log, Payment, Row, State, Task, Trial


class Texts(Schema):
    due: str = "You will be paid {amount}."


class Settings(Step):
    base_amount: Annotated[float, Field(ge=0)] = 0.0
    currency: str = "GBP"
    texts: Texts = Texts()


class _Earnings:
    def perform(self, stage: Stage) -> list[Payment]:
        return stage.payments()


class PaymentStep(Task[Settings, Row, State]):
    Settings = Settings
    columns = {"due": Column("The payment that the participant was told of.")}

    def schedule(self, rng: np.random.Generator) -> list[Row]:
        return [Row()]

    def payment(self, state: State) -> Payment:
        return Payment(self.settings.base_amount, self.settings.currency)

    def trial(self, state: State, row: Row, log: Log) -> Trial:
        payments = yield _Earnings()
        log["due"] = " + ".join(str(payment) for payment in payments if payment.amount) or str(payments[0])
        yield Show("due", {"amount": log["due"]}, duration_s=3)
        yield Ask(
            f"The participant is due {log['due']}.", answers=("noted",), unattended="noted", topic="payment"
        )
