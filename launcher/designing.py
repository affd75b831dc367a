"""Judges a protocol before any data exist: its fMRI design, a better schedule for it, and its power."""

from collections.abc import Sequence
from pathlib import Path

import yaml

from trialrig.analysis.models.model import Model
from trialrig.analysis.models.players import make_players
from trialrig.analysis.outputs import Outputs
from trialrig.analysis.progress import Progress, quiet
from trialrig.analysis.report.layout import write_page
from trialrig.analysis.report.sections import Section
from trialrig.config.errors import InputError
from trialrig.experiments.protocols import LoadedProtocol
from trialrig.experiments.study.files import write_whole
from trialrig.launcher.design_report import glm_section, search_section
from trialrig.launcher.dry_scans import DryScanner, scanned_steps
from trialrig.launcher.playing import Changes, plan_of
from trialrig.launcher.powering import power_sections, wanted_effects
from trialrig.launcher.schedule_search import SEEDS_KEPT, search
from trialrig.launcher.sessions import open_protocol
from trialrig.launcher.sharing import workers

_SCHEDULE = "schedule.yaml"
_PARTICIPANTS, _CANDIDATES = (50, 10_000), (2 * SEEDS_KEPT, 10_000)
# Each loads the analysis's libraries, and the smallest step of the search has this many sessions.
_MOST_PROCESSES = 8


def design(
    protocol: str | Path,
    out: str | Path,
    effects: Sequence[str] = (),
    *,
    model: str | None = None,
    participants: int = 200,
    candidates: int = 40,
    keep_jitter: bool = False,
    seed: int = 0,
    progress: Progress = quiet,
    processes: int = 1,
) -> Path:
    """Return the report's path. An effect is `PARAMETER=D`.

    `participants` are simulated for power, and `candidates` are the seeds to try. 0 leaves that part out.
    With more than one process, call this under `if __name__ == "__main__":`. The results are the same.
    """
    for what, count, (fewest, most) in (
        ("participants", participants, _PARTICIPANTS),
        ("candidates", candidates, _CANDIDATES),
    ):
        if count and not fewest <= count <= most:
            raise InputError(f"The number of {what} should be 0, or {fewest} to {most:,}, not {count}.")
    loaded = open_protocol(protocol)
    wanted = wanted_effects(_playing_models(loaded, model), effects)
    if effects and not participants:
        raise InputError("Power for an effect needs simulated participants, so their number cannot be 0.")
    if not scanned_steps(loaded) and not (wanted and participants):
        raise InputError(
            f"The protocol {loaded.protocol.name} has no scanner run to judge and no power to simulate."
        )
    schedule = (Path(out) / _SCHEDULE).resolve()
    if schedule in {file.resolve() for file, _ in loaded.document.origins.values()}:
        raise InputError(
            f"The protocol extends {schedule}, which would be replaced. Give --out another folder."
        )
    outputs, sections = Outputs(Path(out).resolve()), list[Section]()
    with workers(min(processes, _MOST_PROCESSES), protocol, model) as shared:
        if scanned_steps(loaded):
            scanner = DryScanner(loaded, model, seed)
            found = search(loaded, scanner, candidates, keep_jitter, seed, progress, shared)
            snippet = _as_yaml(found.changes)
            if found.helps:
                write_whole(outputs.file(_SCHEDULE), snippet.encode())
            sections = [search_section(found, snippet, scanner.warnings)]
            sections += [glm_section(key, scanner, found) for key in scanner.glms]
            progress(sections[0].findings[0] + f" Put this in the protocol:\n\n{snippet}" * found.helps)
        if participants:
            sections += power_sections(loaded, wanted, participants, seed, progress, shared)
    report = write_page(outputs, f"Design of {loaded.protocol.name}", sections)
    outputs.finish()
    return report


def _playing_models(loaded: LoadedProtocol, name: str | None) -> list[Model]:
    """One for each task that has a model, in any group."""
    plans = (plan_of(loaded, person, 0) for person in range(len(loaded.protocol.groups) or 1))
    players = (each for plan in plans for each in make_players(plan, name).items())
    return list(
        {one.model.family: one.model for step, one in players if not loaded.steps[step].practice}.values()
    )


def _as_yaml(changes: Changes) -> str:
    return yaml.safe_dump({"steps": changes}, default_flow_style=None, sort_keys=False, width=100)
