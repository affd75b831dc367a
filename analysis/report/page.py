"""The one page that an analysis leaves."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from trialrig.analysis import quality
from trialrig.analysis.outputs import Outputs
from trialrig.analysis.readers.studies import StudyData
from trialrig.analysis.report.fits import family_section
from trialrig.analysis.report.layout import write_page
from trialrig.analysis.report.numbers import counted, listed
from trialrig.analysis.report.sections import Section, Table
from trialrig.analysis.report.timing import timing_section
from trialrig.analysis.results import FamilyResults

_CHANGES = {
    "protocol": "The protocol's name.",
    "setting": "The path of a setting that was not the same in every session.",
    "value": "One of its values.",
    "n_sessions": "Sessions that were run with this value.",
    "sessions": "Their names.",
}
_WAYS = {"live": "live session", "rehearsal": "rehearsal", "simulation": "simulated session"}


def write_report(
    outputs: Outputs,
    title: str,
    results: Sequence[FamilyResults],
    study: StudyData | None,
    sections: Sequence[Section] = (),
) -> Path:
    """The data's quality comes first, then the fits, then the other `sections`."""
    fitted = [family_section(family) for family in results]
    banners = [("Not converged", [text for family in results for text in family.alarms])]
    if study is None:
        return write_page(outputs, title, [*fitted, *sections], "Imported logs.", banners)
    data = next((section for section in sections if section.title == quality.TITLE), Section(quality.TITLE))
    others = [section for section in sections if section is not data]
    if study.way != "live":
        lines = [f"The study has no live session, so this report is of its {study.way}s."]
        banners.append(("These are not real participants' data", lines))
    elif study.pilot:
        banners.append(("Pilot data", ["Every live session of the study is marked as a pilot."]))
    people = {session.who.participant for session in study.sessions}
    protocols = dict.fromkeys(session.header["protocol"]["name"] for session in study.sessions)
    lead = (
        f"{counted(len(people), 'participant')} in {counted(len(study.sessions), _WAYS[study.way])} of "
        f"{listed(protocols, most=5)}."
    )
    ordered = [_with_sessions(data, study), *fitted, *others, timing_section(study)]
    return write_page(outputs, title, ordered, lead, banners)


def _with_sessions(section: Section, study: StudyData) -> Section:
    """With what was found when the sessions were read."""
    shown = {"protocol": "Protocol", "setting": "Setting", "value": "Value", "n_sessions": "Sessions"}
    changes = Table(
        "protocol_changes", study.protocol_changes, _CHANGES, "What differed between sessions.", shown
    )
    versions = sorted({session.header["software"]["trialrig"] for session in study.sessions})
    how = "recorded" if study.way == "live" else "rehearsed" if study.way == "rehearsal" else "simulated"
    return replace(
        section,
        warnings=[*section.warnings, *study.warnings],
        parts=[*section.parts, changes],
        methods=[f"The sessions were {how} with Trialrig {listed(versions)}.", *section.methods],
    )
