"""EEG and MEG recordings for sharing: the samples and the channels, under a header that is written afresh."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest import mock

from trialrig.config.errors import InputError
from trialrig.experiments.plan import SessionId
from trialrig.experiments.runs import RecordedSession
from trialrig.experiments.study.events import event_rows
from trialrig.experiments.study.files import NUMBER, read_json, write_json, write_tsv

_NAME = re.compile(r"((?:_(?:task|run|space)-[0-9A-Za-z]+)*)(_split-[0-9]+)?_([a-z]+)\.([a-z]+)")
_KEYS = re.compile(
    r"TaskName|(Sampling|PowerLine)Frequency|EEG(Reference|Ground|PlacementScheme)|(Soft|Hard)wareFilters"
    r"|Recording(Duration|Type)|Manufacturer(sModelName)?|DewarPosition|Digitized(Landmarks|HeadPoints)"
    r"|ContinuousHeadLocalization|\w+ChannelCount|\w+Coordinate(s|Units|System|SystemDescription)"
)
_COLUMNS = {
    "channels": ("name", "type", "units", "low_cutoff", "high_cutoff", "sampling_frequency", "status"),
    "electrodes": ("name", "x", "y", "z", "impedance"),
}
# Of MNE's measurement info.
_INFO = {"sfreq", "highpass", "lowpass", "line_freq", "nchan", "chs", "ch_names", "bads", "projs", "comps"}
_INFO |= {"dig", "dev_head_t", "ctf_head_t", "dev_ctf_t", "custom_ref_applied", "gantry_angle", "maxshield"}


def export_recordings(root: Path, who: SessionId, out: Path, session: RecordedSession) -> Iterator[str]:
    """`session` has the id to share under. Yields a sentence for each folder that had to be left out."""
    for kind in ("eeg", "meg"):
        source, target = who.folder_in(root) / kind, session.who.folder_in(out) / kind
        try:
            for file in sorted(source.glob(f"{who}_*")):
                if parts := _NAME.fullmatch(file.name.removeprefix(str(who))):
                    entities, split, suffix, ending = parts.groups()
                    # A later part of a split file is read with its first.
                    if split is None or int(split.rpartition("-")[2]) == 1:
                        _export(file, target / f"{session.who}{entities}_{suffix}.{ending}", suffix, session)
        except InputError as failure:
            for written in list(target.glob("*")):
                written.unlink()
            yield f"The {kind.upper()} of {who} is left out. {failure}"
        if target.exists() and not any(target.iterdir()):
            target.rmdir()


def _export(file: Path, target: Path, suffix: str, session: RecordedSession) -> None:
    match suffix, file.suffix:
        case (("eeg" | "meg"), (".bdf" | ".edf" | ".vhdr" | ".fif")):
            _export_samples(file, target, suffix)
        case (("eeg" | "meg" | "coordsystem"), ".json"):
            write_json(target, {key: value for key, value in read_json(file).items() if _KEYS.fullmatch(key)})
        case (("channels" | "electrodes"), ".tsv"):
            _export_table(file, target, _COLUMNS[suffix].__contains__, lambda cell: True)
        case "events", ".tsv":
            rows = [row for run in session.runs for row in event_rows(run)]
            columns = {
                "sample",
                *(name for run in session.runs for name in run.columns),
                *(name for row in rows for name in row),
            }
            words = {str(cell) for row in rows for cell in row.values()}
            kept = _export_table(
                file, target, columns.__contains__, lambda cell: cell in words or NUMBER.fullmatch(cell)
            )
            if (sidecar := file.with_suffix(".json")).exists():
                described = read_json(sidecar)
                write_json(
                    target.with_suffix(".json"), {key: described[key] for key in kept if key in described}
                )


def _export_table(
    file: Path, target: Path, allows_column: Callable[[str], object], allows_cell: Callable[[str], object]
) -> list[str]:
    from trialrig.config.delimited import read_table

    first = "onset" if file.stem.endswith("events") else "name"
    cells = read_table(file, {first: [first]}, [first], also=allows_column).cells
    columns = [name.removeprefix("?") for name in cells]
    rows = ([cell if allows_cell(cell) else None for cell in row] for row in cells.to_numpy().tolist())
    write_tsv(target, columns, rows)
    return columns


def _export_samples(file: Path, target: Path, kind: str) -> None:
    try:
        import mne
    except ModuleNotFoundError:
        raise InputError("It needs MNE: install Trialrig with its extra `recordings`.") from None
    target.parent.mkdir(parents=True, exist_ok=True)
    with mne.use_log_level("error"):
        try:
            raw = mne.io.read_raw(file, **({"allow_maxshield": "yes"} if file.suffix == ".fif" else {}))
            raw.set_annotations(None).set_meas_date(None)
            with raw.info._unlock():
                for key in raw.info.keys() - _INFO:
                    raw.info[key] = [] if isinstance(raw.info[key], list) else None
            if kind == "meg":
                # MNE would stamp the file with this computer's network address.
                with mock.patch("mne._fiff.write.get_machid", lambda: [0, 0]):
                    raw.save(target.with_suffix(".fif"), split_naming="bids")
            else:
                raw.export(target.with_suffix(".vhdr"))
        except (ValueError, RuntimeError, LookupError, FileNotFoundError) as failure:
            raise InputError(f"{file.name} cannot be read: {failure}") from None
