"""Puts a session's records into sentences, for the terminal and for the window's log."""

from trialrig.config.rig import Rig
from trialrig.experiments.engine.interfaces import Record


def log_line(record: Record, rig: Rig) -> str | None:
    """A sentence for the operator's log, if the record deserves one."""
    match record["type"]:
        case "display":
            width_px, height_px = record["size_px"]
            pacing = "" if record["vsync"] else ", paced by the clock because it has no vsync"
            line = f"Display: {width_px} x {height_px} at {record['refresh_hz']:.2f} Hz{pacing}."
            if record["monitor"] != (wanted := rig.display.monitor):
                line += f" There is no monitor {wanted}, so this rehearsal uses monitor {record['monitor']}."
            if record["sound"] == "no speaker":
                line += " No speaker was found, so there are no tones."
            return line
        case "run_start":
            return f"Step {record['step']}, block {record['block']}."
        case "time_zero":
            return "The scanner has started."
        case "paused" | "continued" as state:
            return f"{state.capitalize()}."
        case "rewind":
            return f"This block of {record['step']} starts again."
        case "skip":
            return f"The rest of {record['step']} is skipped."
        case "note":
            return f"Note: {record['text']}"
        case "alarm" | "scan_ended":
            return str(record["message"])
        case "shock" if record["event"] not in ("requested", "firing"):
            return str(record["text"])
        case "verdict":
            faults = " ".join(finding.text for finding in record["findings"] if not finding.ok)
            return f"Block {record['block']} of {record['step']} " + (
                f"needs a look. {faults}" if faults else "went well."
            )
    return None
