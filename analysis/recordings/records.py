"""What is kept in sourcedata/ of each alignment. Needs no MNE."""

import contextlib
from pathlib import Path

from pydantic import BaseModel, ValidationError

from trialrig.analysis.recordings.aligned import AlignedRecording
from trialrig.analysis.recordings.finding import entity, files_of, find_recordings, fingerprint, sidecar
from trialrig.analysis.recordings.markers import Triggers
from trialrig.config.errors import InputError
from trialrig.experiments.plan import SessionId
from trialrig.experiments.study.files import write_whole


class Clock(BaseModel):
    """How the journal's clock maps onto one unbroken stretch of a recording."""

    runs: str
    offset_s: float
    drift_ppm: float
    jitter_ms: float
    worst_ms: float
    matched: int


class Unmatched(BaseModel):
    fault: str
    onset_s: float
    code: int
    marker: str | None = None
    run: str | None = None
    trial: int | None = None


class Alignment(BaseModel):
    clocks: list[Clock]
    unmatched: list[Unmatched]
    # The matched markers: their places among those that the session sent, their times and their residuals.
    sent: list[int]
    onsets_s: list[float]
    residuals_ms: list[float]


class Filed(BaseModel):
    participant: str
    session: str
    kind: str
    # Without, it is an ECG, and may cover the same runs as an EEG.
    of_the_brain: bool
    name: str
    size: int
    # The lab put it there, under its BIDS name.
    in_place: bool
    # The original's fingerprint. Its name is not kept, as that may be a person's.
    original: str
    # Of the journals that the events were made from. A part that arrives later has them made again.
    journal_sizes: list[int]
    triggers: Triggers
    alignment: Alignment

    @property
    def who(self) -> SessionId:
        return SessionId(self.participant, self.session)

    def file(self, root: Path) -> Path:
        return self.who.folder_in(root) / self.kind / self.name

    def recording(self, root: Path) -> AlignedRecording:
        file = self.file(root)
        sidecars = (sidecar(file, "channels.tsv"), *sorted(file.parent.glob("*_electrodes.tsv")))
        files = (*files_of(file), *filter(Path.is_file, sidecars))
        return AlignedRecording(
            self.who, self.kind, self.of_the_brain, file, files, sidecar(file, "events.tsv")
        )

    def save(self, root: Path) -> None:
        folder = self.who.folder_in(root / "sourcedata")
        write_whole(folder / f"{Path(self.name).stem}_alignment.json", self.model_dump_json().encode())


def read_filed(root: Path) -> list[Filed]:
    """Those whose recordings are still there. One that was deleted is filed again from its original."""
    found = []
    for file in sorted(root.glob("sourcedata/sub-*/ses-*/*_alignment.json")):
        with contextlib.suppress(ValidationError, OSError, InputError):
            filed = Filed.model_validate_json(file.read_bytes())
            if files_of(filed.file(root))[-1].stat().st_size == filed.size and filed.file(root).is_file():
                found.append(filed)
    return found


def originals_of(root: Path, participant: str) -> list[Path]:
    """Every file of the lab's own recordings that are named for a participant, or were aligned as theirs."""
    filed = read_filed(root)
    copies = {each.file(root) for each in filed if not each.in_place}
    theirs = {each.original for each in filed if each.participant == participant}
    files: list[Path] = []
    for file in sorted(set(find_recordings(root)) - copies):
        named = entity(file.relative_to(root), "sub") == participant
        try:
            files += files_of(file) if named or fingerprint(file) in theirs else ()
        except InputError:
            files += [file] * named
    return files
