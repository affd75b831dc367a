"""What a participant has earned."""

from collections import defaultdict

from trialrig.experiments.plan import Plan
from trialrig.experiments.progress import Progress
from trialrig.experiments.task import Payment


def payments_due(plan: Plan, progress: Progress) -> list[Payment]:
    """One sum for each currency, over the trials saved so far. Practice earns nothing."""
    totals: dict[str, float] = defaultdict(float)
    for name, step in plan.steps.items():
        if not step.task.settings.practice:
            state = step.task.State.model_validate(progress.state(name))
            if payment := step.task.payment(state):
                totals[payment.currency] += payment.amount
    return [Payment(round(amount, 2), currency) for currency, amount in totals.items()]
