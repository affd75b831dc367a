"""The printable record of a session's shocks. It comes from the ledger, which a crash leaves whole."""

import base64
import io
import itertools
from collections import Counter
from datetime import datetime
from pathlib import Path

import jinja2

from trialrig.experiments.journal import encode
from trialrig.experiments.plan import SessionId, Way
from trialrig.experiments.shocks.ledgers import ledger_path, study_key
from trialrig.experiments.study.files import write_whole
from trialrig.experiments.study.folder import Study
from trialrig.hardware.shock.ledger import Entry, read_entries

_COLOURS = ("#0072b2", "#009e73", "#cc79a7", "#e69f00")


def write_record(study: Path, who: SessionId, way: Way) -> Path | None:
    """Copy a session's entries into its study, with a page to print. None if it has no entries."""
    name = f"{who}_{'shocks' if way == 'live' else 'rehearsed-shocks'}"
    copy = Study(study).source_folder(who) / f"{name}.ledger"
    # The copy may hold entries from another computer. The study's path is left out: it can hold a name.
    entries = read_entries(copy)
    for entry in read_entries(ledger_path(study, who.participant, way)):
        is_ours = (entry["study"], entry["session"]) == (study_key(study, way), who.session)
        if is_ours and (entry := {**entry, "study": way}) not in entries:
            entries.append(entry)
    if not entries or not Study(study).exists():
        return None
    write_whole(copy, encode(entries), sync=True)
    page = copy.with_suffix(".html")
    write_whole(page, _page(entries, who, way).encode())
    return page


def _page(entries: list[Entry], who: SessionId, way: Way) -> str:
    def of(event: str) -> list[Entry]:
        return [entry for entry in entries if entry["event"] == event]

    # Only the entry straight after the count gives its outcome. A later refusal is of another attempt.
    known = {
        counted["request"]
        for counted, after in itertools.pairwise(entries)
        if counted["event"] == "firing"
        and after["event"] in ("delivered", "refused")
        and after.get("request") == counted["request"]
    }
    template = Path(__file__).with_name("record.html").read_text(encoding="utf-8")
    return (
        jinja2.Environment(autoescape=True)
        .from_string(template)
        .render(
            who=who,
            way=way,
            entries=entries,
            counts=Counter(entry["event"] for entry in entries),
            uncertain={entry["request"] for entry in of("firing")} - known,
            highest_ma=max((entry["current_ma"] for entry in of("firing")), default=None),
            setups=dict.fromkeys(entry["setup"] for entry in entries if entry["setup"]),
            armings=of("armed"),
            working=of("working_level"),
            adverse=of("adverse_event"),
            plot=_plot(entries) if of("rated") else None,
            when=lambda entry: datetime.fromtimestamp(entry["time_s"]).astimezone(),
        )
    )


def _plot(entries: list[Entry]) -> str:
    """Rating against current: a line through each titration, and a mark for each later check."""
    from matplotlib.figure import Figure

    titrations: list[dict[str, Entry]] = []
    checks: dict[str, Entry] = {}
    rated, working_ma = checks, None
    for entry in entries:
        match entry["event"]:
            case "titration_started":
                titrations.append(rated := {})
            case "working_level":
                rated, working_ma = checks, entry["current_ma"]
            case "rated":
                rated[entry["request"]] = entry
    figure = Figure(figsize=(7.5, 3.2), layout="constrained")
    axis = figure.add_subplot()
    for number, (points, colour) in enumerate(
        zip(filter(None, titrations), itertools.cycle(_COLOURS)), start=1
    ):
        axis.plot(
            *_columns(points), "o-", color=colour, lw=1, ms=5, label=f"titration {number}", clip_on=False
        )
    if checks:
        axis.plot(
            *_columns(checks), "D", color="#d55e00", mfc="none", ms=9, label="after a block", clip_on=False
        )
    if working_ma:
        axis.axvline(
            working_ma, color="#22272e", ls=":", lw=1, label=f"last working level, {working_ma:g} mA"
        )
    axis.set(xlabel="Current (mA)", ylabel="Rating", ylim=(0, 10), yticks=range(11), xlim=(0, None))
    axis.spines[["top", "right"]].set_visible(False)
    axis.legend(frameon=False, fontsize=9, loc="upper left")
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()


def _columns(points: dict[str, Entry]) -> tuple[list[float], list[int]]:
    return [entry["current_ma"] for entry in points.values()], [entry["rating"] for entry in points.values()]
