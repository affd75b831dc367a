"""Books a titration on its own. It takes no place in the study, so the session itself can still begin."""

import contextlib
from dataclasses import replace

from trialrig.config.errors import InputError
from trialrig.config.rig import Rig
from trialrig.experiments.plan import Way, make_plan
from trialrig.experiments.progress import Progress
from trialrig.experiments.protocols import LoadedProtocol
from trialrig.experiments.seeds import new_seed
from trialrig.experiments.shocks.prerequisites import shocking_steps
from trialrig.experiments.shocks.settings import ShockStep
from trialrig.experiments.study.booking import Booking, refuse_case_twin
from trialrig.experiments.study.files import write_whole
from trialrig.experiments.study.spool import Undelivered
from trialrig.experiments.tasks.titration.rules import Settings, Titration


def titration_of(loaded: LoadedProtocol) -> LoadedProtocol:
    """The protocol with its limits and texts, and no step but a titration."""
    names = shocking_steps(loaded.protocol)
    if not names:
        raise InputError(f"The protocol '{loaded.protocol.name}' gives no shocks, so it needs no titration.")
    first = loaded.steps[names[0]]
    assert isinstance(first, ShockStep)
    markers = {name: first.markers.get(name, code) for name, code in Titration.markers.items()}
    step = Settings(task="titration", shock_texts=first.shock_texts, markers=markers)
    alone = {"steps": {"titration": step.model_dump(mode="json")}, "order": [["titration"]]}
    protocol = loaded.protocol.model_copy(update={**alone, "scanner": None, "amplifier": None})
    return replace(loaded, protocol=protocol, steps={"titration": step})


class TitrationBooking(Booking):
    def plan_titration(self, loaded: LoadedProtocol, rig: Rig, way: Way) -> None:
        refuse_case_twin(self.study, self.who)
        self.plan = make_plan(loaded, rig, self.who, way, new_seed())
        self.progress, self.part = Progress(), 1
        folders = (self._spool.folder, self.study.source_folder(self.who))
        taken = {file.name for folder in folders for file in folder.glob(self._name("*"))}
        name = next(name for number in range(len(taken) + 1) if (name := self._name(number + 1)) not in taken)
        self.local_journal, self.study_journal = (folder / name for folder in folders)

    def close(self, unwritten: bytes = b"") -> list[Undelivered]:
        """File this journal and any that a crash left. The ledger, not the journal, holds the result."""
        with contextlib.suppress(OSError):
            for local in self._spool.folder.glob(self._name("*")) if self.study.exists() else ():
                content = local.read_bytes() + (
                    unwritten if unwritten and local == self.local_journal else b""
                )
                write_whole(self.study.source_folder(self.who) / local.name, content, sync=True)
                local.unlink()
                local.with_suffix(".reserve").unlink(missing_ok=True)
        return super().close()

    def _name(self, number: int | str) -> str:
        return f"{self.who}_titration-{number}.jsonl"
