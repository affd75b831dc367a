"""Writes docs/published.md, which sets our results beside the papers', the misses included.

    python validation/published.py DATA

DATA is the folder of outside reference data. It takes several minutes.
"""

import importlib
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
PARTS = ("reversal", "volatile", "wheel", "anxiety_games", "words")
INTRODUCTION = """\
# Published figures

Trialrig's results beside those of the papers that its tasks and models follow: {agreed} of {total} agree. Where a
paper's data are not public, ours come from participants simulated with the paper's design. Such a row tests the task
and the analysis; it does not replicate the finding. Each row's criterion is in its script under `validation/`.

This page is written by `python validation/published.py DATA`, where `DATA` is the folder of outside reference data.
"""


def main(data: str) -> None:
    lines, verdicts = [], []
    for name in PARTS:
        print(f"Working on {name}", file=sys.stderr, flush=True)
        part = importlib.import_module(name)
        lines += ["", f"## {part.TITLE}", "", "| What | Published | Ours | Agrees |", "|---|---|---|---|"]
        for *cells, agrees in part.rows(Path(data)):
            verdicts.append(bool(agrees))
            cells = [cell.replace("|", r"\|") for cell in cells]
            lines.append(f"| {' | '.join(cells)} | {'yes' if agrees else '**no**'} |")
    page = HERE.parent / "docs" / "published.md"
    text = INTRODUCTION.format(agreed=sum(verdicts), total=len(verdicts)) + "\n".join(lines) + "\n"
    page.write_text(text, encoding="utf-8", newline="\n")
    print(page)


if __name__ == "__main__":
    main(*sys.argv[1:])
