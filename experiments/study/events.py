"""A run's BIDS files: its events, its table of trials, and their sidecars."""

from pathlib import Path
from typing import Any

from trialrig.experiments.runs import RecordedSession, Run
from trialrig.experiments.study.files import as_sidecar, write_json, write_tsv
from trialrig.experiments.study.frames import write_frames
from trialrig.experiments.task import NO_YES

_TRIAL = {"Description": "The trial's number within its step, from 1. It runs on across blocks and resumes."}
_EVENT_COLUMNS: dict[str, dict[str, Any]] = {
    "onset": {"Description": "Time of the flip or the press, from time zero.", "Units": "s"},
    "duration": {"Description": "Time until the next screen; n/a if the run was cut short.", "Units": "s"},
    "trial_type": {
        "Description": "The screen's name; `response`; or `stray_press` for a press that did not count."
    },
    "response_time": {"Description": "From this screen's onset to its last response.", "Units": "s"},
    "response": {"Description": "What the button stands for. Sides are as the participant saw them."},
    "onset_error": {
        "Description": "Actual minus planned onset; n/a where a response set the time.",
        "Units": "s",
    },
    "value": {"Description": "The marker code sent with this event."},
    "trial": _TRIAL,
    "trial_saved": {
        "Description": "Whether the trial reached its outcome. One that did not is played again by a resume.",
        "Levels": NO_YES,
    },
}
_SHOCK_EVENTS = {"delivered": "shock", "failed": "shock_uncertain"}
_CURRENT = {
    "Description": "The shock's current. The journal says whether it was measured or reported.",
    "Units": "mA",
}


def write_runs(root: Path, session: RecordedSession) -> None:
    folder = session.who.folder_in(root)
    for run in session.runs:
        if not run.columns:
            continue
        stem = f"{session.who}_task-{run.label}_run-{run.number}"
        described = as_sidecar(run.columns)
        events = folder / ("func" if run.start["scanned"] else "beh") / f"{stem}_events.tsv"
        columns = list(_columns(run))
        write_tsv(events, columns, ([row.get(name) for name in columns] for row in event_rows(run)))
        write_json(events.with_suffix(".json"), describe_events(run))
        frames = f"{session.who}_task-{run.label}_acq-frames_run-{run.number}_beh.tsv"
        write_frames(folder / "beh" / frames, run)
        if run.trials:
            table = folder / "beh" / f"{stem}_beh.tsv"
            rows = ([trial["row"] + 1, *map(trial["log"].get, described)] for trial in run.trials)
            write_tsv(table, ["trial", *described], rows)
            write_json(table.with_suffix(".json"), {"TaskName": run.label, "trial": _TRIAL, **described})


def describe_events(run: Run) -> dict[str, Any]:
    """The sidecar of a run's events."""
    return _about(run) | _columns(run)


def _columns(run: Run) -> dict[str, Any]:
    shocks = {"current_ma": _CURRENT} if run.of_type("shock") else {}
    logged = as_sidecar(run.columns)
    return _EVENT_COLUMNS | shocks | logged | _EVENT_COLUMNS | _codes(run)


def event_rows(run: Run) -> list[dict[str, Any]]:
    """A row for each screen and each press, in order of onset."""
    assert run.zero_ns is not None
    logs = {trial["row"]: trial["log"] for trial in run.trials}
    counted = {record["t_ns"] for record in run.of_type("response")}
    codes = {marker["t_ns"]: marker["code"] for marker in run.of_type("marker")}
    rows: list[dict[str, Any]] = []
    screen: dict[str, Any] = {}
    trial: dict[str, Any] = {}
    for record in run.records:
        kind, time_s = record["type"], round((record["t_ns"] - run.zero_ns) / 1e9, 6)
        if kind == "trial_start":
            row = record["row"]
            trial = {**logs.get(row, {}), "trial": row + 1, "trial_saved": row in logs}
        elif kind == "trial_end":
            trial = {}
        elif kind == "onset":
            if screen:
                screen["duration"] = round(time_s - screen["onset"], 6)
            planned_ns = record["planned_ns"]
            error_s = None if planned_ns is None else round((record["t_ns"] - planned_ns) / 1e9, 6)
            screen = {**trial, "onset": time_s, "trial_type": record["screen"], "onset_error": error_s}
            rows.append(screen)
        elif kind == "response":
            screen |= {"response_time": record["rt_s"], "response": record["response"]}
            rows.append(
                {**trial, "onset": time_s, "duration": 0, "trial_type": kind, "response": record["response"]}
            )
        elif kind == "press" and record["t_ns"] not in counted:
            rows.append(
                {"onset": time_s, "duration": 0, "trial_type": "stray_press", "response": record["response"]}
            )
        elif kind == "shock" and record["event"] in _SHOCK_EVENTS:
            shock = {"trial_type": _SHOCK_EVENTS[record["event"]], "current_ma": record.get("current_ma")}
            rows.append({**trial, "onset": time_s, "duration": 0, **shock})
            rows[-1]["value"] = codes.pop(record["t_ns"], None)
        elif kind == "run_end":
            # The closing blank only ends the screen before it.
            rows.remove(screen)
        if kind in ("onset", "response"):
            rows[-1]["value"] = codes.pop(record["t_ns"], None)
    for marker in run.of_type("marker"):
        if codes.pop(marker["t_ns"], None):
            time_s = round((marker["t_ns"] - run.zero_ns) / 1e9, 6)
            rows.append(
                {"onset": time_s, "duration": 0, "trial_type": marker["name"], "value": marker["code"]}
            )
    return sorted(rows, key=lambda row: row["onset"])


def _codes(run: Run) -> dict[str, Any]:
    levels: dict[str, list[str]] = {}
    for name, code in run.settings["markers"].items():
        if code:
            levels.setdefault(str(code), []).append(name)
    table = {code: ", ".join(names) for code, names in levels.items()}
    return {"value": {**_EVENT_COLUMNS["value"], "Levels": table}} if table else {}


def _about(run: Run) -> dict[str, Any]:
    header, shown, display = run.header, run.display, run.header["rig"]["display"]
    presentation = {
        "OperatingSystem": header["software"]["system"],
        "SoftwareName": "Trialrig",
        "SoftwareVersion": header["software"]["trialrig"],
    }
    if shown:
        width_px, height_px = presentation["ScreenResolution"] = shown["size_px"]
        presentation["ScreenRefreshRate"] = round(shown["refresh_hz"], 3)
        if display["width_cm"]:
            width_m = display["width_cm"] / 100
            presentation["ScreenSize"] = [width_m, round(width_m * height_px / width_px, 4)]
    if display["distance_cm"]:
        presentation["ScreenDistance"] = display["distance_cm"] / 100
    zero = "pulse of the first volume kept" if run.start["scanned"] else "first screen of the run"
    return {
        "TaskName": run.label,
        "StimulusPresentation": presentation,
        "Trialrig": {
            "Way": header["way"],
            "Protocol": header["protocol"]["name"],
            "Step": run.step,
            "Block": run.start["block"],
            "Complete": run.complete,
            "Attempt": "discarded" if run.discarded or not run.trials else "used",
            "TimeZero": zero,
            "Seed": header["seed"],
            "Vsync": shown.get("vsync"),
            "LateFrames": len(run.of_type("late_frame")),
        },
    }
