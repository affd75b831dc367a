"""Runs the command line, and reads what it wrote without the product's own readers."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd

PROGRAMS = Path(sys.executable).parent
TRIALRIG = [sys.executable, "-m", "trialrig.launcher"]


def trialrig(*arguments, **options):
    command = [*TRIALRIG, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", stdin=subprocess.DEVNULL, **options)


def read_tsv(file):
    return pd.read_csv(file, sep="\t", dtype={"participant": str})


def journal_records(study, kind=None):
    """Every whole line of every journal in a study."""
    files = sorted(Path(study).glob("sourcedata/**/*.jsonl"))
    records = [json.loads(line) for file in files for line in file.read_bytes().split(b"\n")[:-1]]
    return [record for record in records if kind in (None, record["type"])]


def bids_errors(study):
    """What the official validator objects to."""
    done = subprocess.run(
        [PROGRAMS / "bids-validator-deno", study, "--json"], capture_output=True, encoding="utf-8"
    )
    return [issue for issue in json.loads(done.stdout)["issues"]["issues"] if issue["severity"] == "error"]
