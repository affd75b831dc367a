"""What the Wheel of Misfortune logs."""

from trialrig.experiments.task import NO_YES, SIDES, Column
from trialrig.experiments.tasks.wheel.settings import CERTAINTIES

COLUMNS = {
    "kind": Column(
        "What the row is.",
        levels={
            "spin": "a choice and a spin",
            "shocks": "the shocks at a block's end",
            "overall": "the last rating of a wheel",
        },
    ),
    "wheel": Column("The wheel: low_wide, low_narrow, high_wide or high_narrow."),
    "risk": Column("The wheel's level of risk.", levels={"low": "low", "high": "high"}),
    "width": Column(
        "The spread of the wheel's stops.", levels={"wide": "SD 70 degrees", "narrow": "SD 30 degrees"}
    ),
    "true_risk": Column("The share of this wheel's scheduled spins that stop on red."),
    "presentation": Column("Counts this wheel's spins from 1."),
    "catch": Column(
        "Whether the risk of declining was set from the participant's last rating.", levels=NO_YES
    ),
    "decline_risk": Column("The chance of half a shock that was shown for declining."),
    "gamble_side": Column("Where the participant saw the wheel.", levels=SIDES),
    "choice": Column(
        "n/a for a miss, which is played as a decline.",
        levels={"gamble": "the wheel", "decline": "the known risk"},
    ),
    "rt": Column("Time from the onset of the choice to the press.", units="s"),
    "correct": Column("Whether the lower true risk was chosen; n/a if the two were equal.", levels=NO_YES),
    "rating": Column("The believed chance of red: the centre of the bin that was marked when time ran out."),
    "certainty": Column(f"The height of the rating's bar, from 1 to {CERTAINTIES}."),
    "rating_touched": Column("Whether any press moved the rating from its random start.", levels=NO_YES),
    "angle": Column("Where the wheel stopped, from the edge of its red half. Below 0 is red.", units="deg"),
    "red": Column("Whether the wheel stopped on red, chosen or not.", levels=NO_YES),
    "decline_shock": Column("Whether declining gave half a shock, chosen or not.", levels=NO_YES),
    "half_shock": Column("Whether the participant collected half a shock.", levels=NO_YES),
    "shocks_due": Column("The whole shocks announced at the block's end."),
    "shocks_delivered": Column("The shocks given, with any whose delivery is in doubt."),
    "shock_current": Column("The current of those shocks.", units="mA"),
    "pain_rating": Column(
        "The check after the shocks, from 0 (nothing felt) to 10 (the most that is tolerable)."
    ),
    "overall_rating": Column("The wheel's chance of red, as rated at the end."),
}
