"""Opens BioSemi, EDF, BrainVision and FIF recordings, and reads their markers."""

import contextlib
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import mne
import numpy as np

from trialrig.analysis.recordings.finding import electrodes_file, files_of, sidecar
from trialrig.analysis.recordings.markers import Triggers
from trialrig.config.errors import InputError
from trialrig.experiments.study.tables import read_table

# Above these eight lines are BioSemi's status bits, unconnected inputs and a MEG's own button boxes.
_OUR_LINES = 0xFF
_SUMMED_CHANNELS = ("STI101", "STI 014")
_CODE = re.compile(r"(?:\w+/)?[A-Za-z]*[ _#]*(\d{1,3})")
_TYPES_BY_NAME = {
    "ecg": "E[CK]G",
    "eog": "EOG",
    "emg": "EMG",
    "stim": "^(Status|Trigger|STI ?[0-9]+)$",
    "misc": "^(EXG|GSR|Erg|Resp|Plet|Temp|AUX|Photo)",
}
_CUT_SHORT = "It is truncated: {}. Copy it again from the computer that recorded it."


class Marker(NamedTuple):
    sample: int
    label: str


@contextlib.contextmanager
def reading() -> Iterator[None]:
    """MNE's readers fail on a damaged file in every way that Python has."""
    try:
        yield
    except InputError, MemoryError, OSError:
        raise
    except Exception as failure:
        cause = str(failure).partition("\n")[0][:200].rstrip(".") or type(failure).__name__
        raise InputError(f"It is truncated, damaged or no continuous recording ({cause}).") from None


def open_original(file: Path) -> mne.io.BaseRaw:
    """Not loaded. MNE only warns of a truncated file, and reads what is left of it."""
    with warnings.catch_warnings(record=True) as remarks, reading():
        warnings.simplefilter("always")
        if file.suffix.lower() in (".edf", ".bdf"):
            _check_edf_header(file)
        raw = open_raw(file, "warning")
        raw.get_data(start=raw.n_times - 1)
    said = " ".join(str(remark.message) for remark in remarks)
    if "Invalid tag" in said:
        raise InputError(_CUT_SHORT.format("it ends in the middle of its data"))
    if file.suffix.lower() == ".vhdr" and re.search("Omitted .* outside data range", said):
        raise InputError(_CUT_SHORT.format(f"its markers go on after its data end at {raw.duration:.0f} s"))
    return raw


def open_filed(file: Path) -> mne.io.BaseRaw:
    """Not loaded. Types and bad channels are those of channels.tsv, which the lab may edit."""
    with reading():
        raw = open_raw(file)
    rows = {
        name: row
        for name, row in read_table(sidecar(file, "channels.tsv"), "name").items()
        if name in raw.ch_names
    }
    types = {name: re.sub("^[vh]eog", "eog", row.get("type", "").lower()) for name, row in rows.items()}
    types = {name: "stim" if kind == "trig" else kind for name, kind in types.items()}
    raw.set_channel_types(
        {name: kind for name, kind in types.items() if kind in ("eeg", *_TYPES_BY_NAME)},
        on_unit_change="ignore",
    )
    raw.info["bads"] = [name for name, row in rows.items() if row.get("status", "").strip().lower() == "bad"]
    # Conversion from FIF leaves the positions here, in the head's frame and in metres.
    if positions := {
        name: [float(row[axis]) for axis in "xyz"]
        for name, row in read_table(electrodes_file(file), "name").items()
        if row["x"] != "n/a" and types.get(name) == "eeg"
    }:
        montage = mne.channels.make_dig_montage(positions, coord_frame="head")
        raw.set_montage(montage, on_missing="ignore", verbose="error")
    return raw


def open_raw(file: Path, verbose: str = "error") -> mne.io.BaseRaw:
    """Channels that the format cannot tell from EEG get their types from their names."""
    options: dict[str, object] = {"allow_maxshield": "yes"} if file.suffix.lower() == ".fif" else {}
    if file.suffix.lower() == ".vhdr":
        _, markers, data = files_of(file)
        options["overrides"] = {"data_fname": data, "marker_fname": markers}
    raw = mne.io.read_raw(file, verbose=verbose, **options)
    types = {
        name: kind
        for kind, pattern in reversed(_TYPES_BY_NAME.items())
        for name, present in zip(raw.ch_names, raw.get_channel_types(), strict=True)
        if present in ("eeg", "misc", "bio") and re.search(pattern, name, re.IGNORECASE)
    }
    return raw.set_channel_types(types, on_unit_change="ignore")


def _check_edf_header(file: Path) -> None:
    with file.open("rb") as stream:
        header = stream.read(256)
        channels = int(header[252:256])
        stream.seek(256 + 216 * channels)
        samples = sum(int(stream.read(8)) for _ in range(channels))
    if header[195:197] == b"+D":
        raise InputError("It is a discontinuous EDF+ file. Export each continuous part as a file of its own.")
    record_bytes = samples * (3 if header[0] == 0xFF else 2)
    # A recorder that crashed leaves -1 here, and what it saved is sound.
    promised, present = int(header[236:244]), (file.stat().st_size - int(header[184:192])) // record_bytes
    if present < promised:
        raise InputError(_CUT_SHORT.format(f"it holds {max(present, 0)} of its {promised} data records"))


def read_markers(raw: mne.io.BaseRaw) -> list[Marker]:
    """Those of the trigger channel, or else the annotations. Samples count from 0."""
    channels = [raw.ch_names[index] for index in mne.pick_types(raw.info, stim=True, exclude=())]
    for name in [name for name in _SUMMED_CHANNELS if name in channels] or channels[:1]:
        with reading():
            levels = np.rint(raw.get_data([name])[0]).astype(np.int64) & _OUR_LINES
        rises = np.flatnonzero((levels[1:] != levels[:-1]) & (levels[1:] > 0)) + 1
        if len(rises):
            return [Marker(int(sample), str(levels[sample])) for sample in rises]
    samples = np.rint((raw.annotations.onset - raw.first_time) * raw.info["sfreq"])
    return [
        Marker(int(at), str(label)) for at, label in zip(samples, raw.annotations.description, strict=True)
    ]


def read_triggers(raw: mne.io.BaseRaw) -> Triggers:
    coded = [
        (at, int(code[1])) for at, label in read_markers(raw) if (code := _CODE.fullmatch(label.strip()))
    ]
    if not coded and "stim" in raw:
        raise InputError("Its trigger channel holds no marker. Was the marker cable plugged in?")
    if not coded:
        raise InputError("It has no trigger channel and no numbered markers, so it cannot be aligned.")
    samples, codes = zip(*coded, strict=True)
    return Triggers(float(raw.info["sfreq"]), int(raw.n_times), list(samples), list(codes))
