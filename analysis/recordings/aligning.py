"""Finds whose each recording in a study is, and files it with events on its own clock."""

import importlib.util
import itertools
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from trialrig.analysis.progress import Progress, quiet
from trialrig.analysis.recordings import placing
from trialrig.analysis.recordings.aligned import AlignedRecording
from trialrig.analysis.recordings.finding import (
    FORMATS,
    entity,
    files_of,
    find_recordings,
    fingerprint,
    sidecar,
)
from trialrig.analysis.recordings.identifying import Journals
from trialrig.analysis.recordings.images import IMAGES, ImageCheck, check_images, find_images
from trialrig.analysis.recordings.markers import Match
from trialrig.analysis.recordings.records import Filed, read_filed
from trialrig.config.errors import InputError
from trialrig.experiments.plan import SessionId
from trialrig.experiments.study.files import write_whole
from trialrig.experiments.study.folder import Study

_SCRATCH = ".aligning-"
_INSTALL = (
    "EEG, MEG and ECG recordings need MNE-Python, MNE-BIDS and NeuroKit2. Install Trialrig with its extra "
    "`recordings`: in its folder, run `python3 bootstrap.py install`."
)


def _extra_installed() -> bool:
    return all(importlib.util.find_spec(name) for name in ("mne", "mne_bids", "neurokit2", "pybv"))


@dataclass
class Aligned:
    root: Path
    filed: list[Filed] = field(default_factory=list)
    images: list[ImageCheck] = field(default_factory=list)
    # A sentence or two for each file that could not be used.
    refused: list[str] = field(default_factory=list)

    @property
    def recordings(self) -> list[AlignedRecording]:
        return [each.recording(self.root) for each in self.filed]


def align(
    study: str | Path,
    recordings: Sequence[str | Path] = (),
    participant: str | None = None,
    session: str | None = None,
    progress: Progress = quiet,
) -> Aligned:
    """Align and file the given recordings, or else all in the study that are new.

    `participant` and `session` say whose the given ones should be, where their paths do not.
    """
    folder = Study(study)
    if not (folder.exists() and (folder.root / "sourcedata").is_dir()):
        raise InputError(f"{folder.root} is no Trialrig study.")
    if (participant or session) and not recordings:
        raise InputError("A participant or a session says whose a recording is. Give --recording too.")
    files = [Path(file).resolve() for file in recordings]
    for file in files:
        if not file.is_file():
            raise InputError(f"There is no file {file}.")
        if not file.name.lower().endswith(FORMATS + IMAGES):
            raise InputError(f"{file.name} should end in one of {', '.join(FORMATS + IMAGES)}.")
    owner = {
        "sub": participant and participant.removeprefix("sub-"),
        "ses": session and session.removeprefix("ses-"),
    }
    images = (
        [file for file in files if file.name.lower().endswith(IMAGES)] if files else find_images(folder.root)
    )
    files = [file for file in files if file not in images] if files else find_recordings(folder.root)
    aligner = _Aligner(folder, owner)
    aligned = Aligned(
        folder.root, images=check_images(folder, {file: aligner.named(file) for file in images})
    )
    if files and not _extra_installed():
        aligned.refused.append(_INSTALL)
    elif files:
        with FileLock(folder.root / "sourcedata" / ".align.lock"):
            aligner.align(files, aligned, progress)
    return aligned


class _Aligner:
    def __init__(self, study: Study, owner: dict[str, str | None]) -> None:
        self._study, self._root, self._owner = study, study.root, owner
        self._filed: list[Filed] = []
        self._journals = Journals(study)

    def named(self, file: Path) -> tuple[str | None, str | None]:
        """The participant and the session that a file is said to be of."""
        path = file.relative_to(self._root) if file.is_relative_to(self._root) else file
        return self._owner["sub"] or entity(path, "sub"), self._owner["ses"] or entity(path, "ses")

    def align(self, files: Sequence[Path], aligned: Aligned, progress: Progress) -> None:
        for left_by_a_crash in self._root.glob(f"sourcedata/{_SCRATCH}*"):
            shutil.rmtree(left_by_a_crash, ignore_errors=True)
        self._filed = read_filed(self._root)
        done: dict[Path, Filed] = {}
        # What the lab has filed itself goes first, or its copy in sourcedata/ would be filed beside it.
        for file in sorted(files, key=lambda file: not self._has_bids_name(file)):
            shown = file.relative_to(self._root).as_posix() if file.is_relative_to(self._root) else file
            try:
                if not (filed := self._known(file)):
                    progress(f"Aligning {shown}")
                    self._filed.append(filed := self._file(file))
                done[filed.file(self._root)] = self._refresh(filed)
            except InputError as failure:
                aligned.refused.append(f"{shown} is not aligned. {failure}")
            except OSError as failure:
                aligned.refused.append(f"{shown} is not aligned: {failure.strerror or failure}.")
        aligned.filed = [done[file] for file in sorted(done)]

    def _known(self, file: Path) -> Filed | None:
        if copy := next((each for each in self._filed if each.file(self._root) == file), None):
            return copy
        original, (participant, session) = fingerprint(file), self.named(file)
        for each in self._filed:
            if each.original == original:
                if participant not in (None, each.participant) or session not in (None, each.session):
                    raise InputError(f"It is a recording of {each.who}, and is filed as {each.name}.")
                return each
        return None

    def _has_bids_name(self, file: Path) -> bool:
        pattern = r"(sub-\w+)/(ses-\w+)/(eeg|meg)/\1_\2_task-[0-9A-Za-z]+(_[a-z]+-[0-9A-Za-z]+)*_\3\.[a-z]+"
        return bool(
            re.fullmatch(re.escape(self._root.as_posix().rstrip("/")) + "/" + pattern, file.as_posix())
        )

    def _file(self, original: Path) -> Filed:
        from trialrig.analysis.recordings import filing, reading

        raw = reading.open_original(original)
        found = self._journals.identify(reading.read_triggers(raw), *self.named(original))
        who, kind, alignment = found.who, "meg" if "meg" in raw else "eeg", placing.summarise(found)
        for other in self._filed:
            alike = (other.who, other.kind, other.of_the_brain) == (who, kind, kind in raw)
            if alike and set(other.alignment.sent) & set(alignment.sent):
                raise InputError(
                    f"It covers the same events as {other.name}. To use this one instead, delete that file and "
                    "move its original out of the study."
                )
        in_place = self._has_bids_name(original) and original.parent.name == kind
        directory = who.folder_in(self._root) / kind
        with tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=self._root / "sourcedata") as scratch:
            with reading.reading():
                staged = filing.stage(original, Path(scratch), who, kind, **_entities(found, directory))
            file, data = original if in_place else directory / staged.name, files_of(staged)
            filed = Filed(
                **who._asdict(),
                kind=kind,
                of_the_brain=kind in raw,
                name=file.name,
                size=files_of(original if in_place else staged)[-1].stat().st_size,
                in_place=in_place,
                original=fingerprint(original),
                journal_sizes=self._journal_sizes(who),
                triggers=found.triggers,
                alignment=alignment,
            )
            directory.mkdir(parents=True, exist_ok=True)
            self._write_events(file, found)
            # The record counts once the data are there, and they go last. So a crash leaves nothing half filed.
            filed.save(self._root)
            stems = (sidecar(each, "").name for each in (staged, file))
            _move_sidecars([each for each in staged.parent.iterdir() if each not in data], directory, *stems)
            for part in () if in_place else reversed(data):
                part.replace(directory / part.name)
        return filed

    def _write_events(self, file: Path, found: Match) -> None:
        events = sidecar(file, "events.tsv")
        about = events.with_suffix(".json")
        if not (about.exists() and placing.TIME_ZERO.encode() in about.read_bytes()):
            for theirs in filter(Path.exists, (events, about)):
                kept = self._study.source_folder(found.who) / f"{theirs.stem}.replaced{theirs.suffix}"
                write_whole(kept, theirs.read_bytes())
        placing.write_events(events, found)

    def _journal_sizes(self, who: SessionId) -> list[int]:
        return [file.stat().st_size for file in self._study.journals(who).values()]

    def _refresh(self, filed: Filed) -> Filed:
        file, sizes = filed.file(self._root), self._journal_sizes(filed.who)
        if sizes != filed.journal_sizes or not sidecar(file, "events.tsv").exists():
            found = self._journals.identify(filed.triggers, *filed.who)
            self._write_events(file, found)
            filed.alignment, filed.journal_sizes = placing.summarise(found), sizes
            filed.save(self._root)
        return filed


def _entities(found: Match, directory: Path) -> dict[str, str | int | None]:
    """A recording is named after the task with most of its markers, and the first run of it that it holds."""
    runs = [run for each in found.stretches for index in each.sent if (run := found.outbox.sent[index].run)]
    task = Counter(run.label for run in runs).most_common(1)[0][0]
    number = next(run.number for run in runs if run.label == task)
    taken = {sidecar(file, "").name for file in directory.glob("*") if file.suffix in FORMATS}
    acquisitions = itertools.chain([None], map(str, itertools.count(2)))
    stem = f"{found.who}_task-{task}"
    free = (
        each for each in acquisitions if f"{stem}{f'_acq-{each}' if each else ''}_run-{number}_" not in taken
    )
    return {"task": task, "acquisition": next(free), "run": number}


def _move_sidecars(files: Sequence[Path], directory: Path, old_stem: str, new_stem: str) -> None:
    """Any that are there already stay, with what the lab has entered into them."""
    for file in files:
        if not (target := directory / file.name.replace(old_stem, new_stem)).exists():
            file.replace(target)
