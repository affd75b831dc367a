"""Where a participant's shock ledger lies, and which study and session its entries belong to."""

import contextlib
import os
from pathlib import Path
from typing import TYPE_CHECKING

from trialrig.config.folders import data_folder
from trialrig.hardware.shock.ledger import (
    Binding,
    DiskLedger,
    Entry,
    ledger_file,
    read_entries,
)

if TYPE_CHECKING:
    from trialrig.experiments.plan import Plan, SessionId, Way


def ledger_path(study: Path, participant: str, way: Way) -> Path:
    """Live shocks are counted over all studies on this computer. A rehearsal's stay inside its study."""
    folder = data_folder() / "shocks" if way == "live" else study / "sourcedata" / "rehearsed-shocks"
    return ledger_file(folder, participant)


def study_key(study: Path, way: Way) -> str:
    return os.path.normcase(study.resolve()) if way == "live" else way


def binding_of(plan: Plan, study: Path) -> Binding:
    stimulator = plan.rig.stimulator
    assert stimulator is not None
    setup = f"{stimulator.model} on the rig {plan.rig.name}, {stimulator.pulse}"
    return Binding(study_key(study, plan.way), plan.who.session, setup)


def carry_over(study: Path, old: SessionId, new: SessionId, way: Way) -> None:
    """When a session's id is corrected, its entries go to the new id.

    The old id may be somebody else's, so it loses the titration and the record. It keeps the day's count.
    """
    key = study_key(study, way)
    source, target = (ledger_path(study, who.participant, way) for who in (old, new))

    def is_moved(entry: Entry) -> bool:
        return (entry["study"], entry["session"]) == (key, old.session)

    def unbound(entry: Entry) -> Entry:
        return {**entry, "study": "", "session": ""}

    moved = list(filter(is_moved, read_entries(source)))
    if not moved:
        return
    with contextlib.ExitStack() as stack:
        binding = Binding(key, new.session, moved[-1]["setup"])
        ledgers = {
            file: stack.enter_context(contextlib.closing(DiskLedger(file, binding)))
            for file in {source, target}
        }
        # Copies are there if only the session changes, or if an earlier correction is undone or was cut short.
        copies = list(map(unbound, moved))
        others = [entry for entry in ledgers[target].entries if unbound(entry) not in copies]
        ledgers[target].replace([*others, *({**entry, "session": new.session} for entry in moved)])
        ledgers[target].write("id_corrected", f"The entries above were recorded as {old}.")
        if source != target:
            ledgers[source].replace([unbound(e) if is_moved(e) else e for e in ledgers[source].entries])
