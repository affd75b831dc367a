"""What a Linux desktop must have before a window opens. Without it, Qt aborts and PsychoPy gives a traceback."""

import csv
import ctypes
import os
import sys
from pathlib import Path

from trialrig.config.errors import InputError

# bootstrap.py installs the same packages. Tones are optional, and `x11` is for Qt's windows on an X server.
LIBRARIES = Path(__file__).with_name("linux-libraries.tsv")


def check_task_can_open() -> None:
    if sys.platform == "linux":
        if not os.environ.get("DISPLAY"):
            raise InputError(
                "There is no display to open a window on. Use `trialrig simulate` to run without one."
            )
        _check_libraries("any", "task")


def check_console_can_open() -> None:
    if sys.platform == "linux":
        wayland = os.environ.get("WAYLAND_DISPLAY")
        if not (wayland or os.environ.get("DISPLAY")):
            raise InputError(
                "There is no display to open the experimenter's window on. `trialrig --help` lists the "
                "commands, and `trialrig demo DIR` needs no display."
            )
        _check_libraries("any", *([] if wayland else ["x11"]))


def _check_libraries(*needed_by: str) -> None:
    rows = csv.DictReader(LIBRARIES.read_text(encoding="utf-8").splitlines(), delimiter="\t")
    if missing := [row for row in rows if row["needed_by"] in needed_by and not _loads(row["library"])]:
        raise InputError(
            f"This computer lacks {', '.join(row['library'] for row in missing)}. On Debian or Ubuntu, run: "
            f"sudo apt install {' '.join(row['package'] for row in missing)}"
        )


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
