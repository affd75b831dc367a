"""Makes a recording's BIDS files, with nothing of the person in their headers."""

import json
import re
import shutil
from pathlib import Path

import mne
import mne_bids

from trialrig.analysis.recordings.finding import files_of, sidecar
from trialrig.analysis.recordings.reading import open_raw
from trialrig.experiments.plan import SessionId
from trialrig.experiments.study.files import write_json, write_tsv
from trialrig.experiments.study.tables import read_table

# The patient, the recording's description, and the date: EDF+'s own way to say that they are unknown.
_ANONYMOUS_EDF = b"X X X X".ljust(80) + b"Startdate X X X X".ljust(80) + b"01.01.85"


def stage(original: Path, folder: Path, who: SessionId, kind: str, **entities: str | int | None) -> Path:
    """Write a dataset of this one recording into an empty folder, and give the recording's first file.

    MNE-BIDS never sees the study: it would rewrite participants.tsv with the age and sex from the header.
    """
    if original.suffix.lower() == ".vhdr":
        original = _relinked(original, folder)
    raw = open_raw(original)
    is_fif = original.suffix.lower() == ".fif"
    raw.info["subject_info"] = None
    raw.anonymize(verbose="error")
    if not (is_fif and kind == "meg"):
        raw.set_annotations(None)
    # MNE-BIDS files nothing as EEG that has no EEG channel, and BIDS has no other place for an ECG's own file.
    stand_in = {} if kind in raw else {raw.ch_names[0]: raw.get_channel_types()[0]}
    raw.set_channel_types(dict.fromkeys(stand_in, "eeg"), on_unit_change="ignore")
    path = mne_bids.BIDSPath(who.participant, who.session, datatype=kind, root=folder / "bids", **entities)
    with mne.use_log_level("error"):
        directory = Path(mne_bids.write_raw_bids(raw, path, readme=False).directory)
    # Without the head's landmarks, MNE-BIDS writes a coordinate system that is not valid.
    for unwanted in [*directory.glob("*_events.*"), *directory.glob("*_coordsystem.json")]:
        if "_events." in unwanted.name or b"[]" in unwanted.read_bytes():
            unwanted.unlink()
    file = min(file for file in directory.iterdir() if file.suffix in (".bdf", ".edf", ".vhdr", ".fif"))
    if stand_in:
        _retype(file, *stand_in.popitem())
    if file.suffix == ".vhdr":
        _scrub_brainvision(file)
    elif file.suffix != ".fif":
        with file.open("r+b") as stream:
            stream.seek(8)
            stream.write(_ANONYMOUS_EDF)
    return file


def _relinked(header: Path, folder: Path) -> Path:
    """MNE-BIDS needs three files of one name that say so."""
    _, markers, data = files_of(header)
    copy = folder / "original.vhdr"
    shutil.copyfile(data, copy.with_suffix(".eeg"))
    for source, target in ((header, copy), (markers, copy.with_suffix(".vmrk"))):
        text = re.sub(rb"(?m)^DataFile=[^\r\n]*", b"DataFile=original.eeg", source.read_bytes())
        target.write_bytes(re.sub(rb"(?m)^MarkerFile=[^\r\n]*", b"MarkerFile=original.vmrk", text))
    return copy


def _scrub_brainvision(header: Path) -> None:
    """The format has no field for a name, so people type it into the comments."""
    for file in files_of(header)[:2]:
        text = re.sub(rb"(?ms)^\[Comment\].*", b"", file.read_bytes())
        text = re.sub(rb"(?m)^;.*\n", b"", text)
        text = re.sub(rb"(?m)^(Mk\d+=Comment,)[^,]*[^,\d][^,]*", rb"\1removed", text)
        file.write_bytes(re.sub(rb"(?m)^(Mk\d+=New Segment,.*),\d{20}", rb"\1", text))


def _retype(file: Path, channel: str, kind: str) -> None:
    table, bids_type = sidecar(file, "channels.tsv"), {"stim": "TRIG"}.get(kind, kind.upper())
    rows = read_table(table, "name")
    rows[channel] |= {"type": bids_type, "description": None}
    write_tsv(table, list(rows[channel]), (list(row.values()) for row in rows.values()))
    about = json.loads(file.with_suffix(".json").read_bytes())
    counts = {key: value for key, value in about.items() if not key.endswith("ChannelCount")}
    write_json(file.with_suffix(".json"), counts | {"EEGChannelCount": 0})
