"""Statistics on any table of scores: `trialrig stats`."""

from pathlib import Path

from trialrig.analysis.jobs import Jobs
from trialrig.analysis.outputs import Outputs
from trialrig.analysis.progress import Progress, quiet
from trialrig.analysis.report.layout import write_page
from trialrig.analysis.report.sections import Section
from trialrig.analysis.statistics.group_report import group_section
from trialrig.analysis.statistics.grouping import groups_of
from trialrig.analysis.statistics.inputs import Sample
from trialrig.analysis.statistics.layout import Layout, read_layout
from trialrig.analysis.statistics.scales import side_by_side
from trialrig.analysis.statistics.symptoms import symptom_sections
from trialrig.config.analysis import Analysis
from trialrig.config.errors import InputError, unknown


def analyse_table(
    file: str | Path, out: str | Path, layout: Layout, wishes: Analysis, progress: Progress = quiet
) -> Path:
    """Run what `wishes` asks on a table of scores, and return the report's path.

    `wishes.statistics.item_factors` names scales of the layout.
    """
    file, settings = Path(file), wishes.statistics
    if not (layout.measures or layout.scales):
        raise InputError("Name the columns to analyse, with --measure or --items.")
    for name in set(settings.item_factors) - set(layout.scales):
        raise InputError(f"The items to factor are of an {unknown('scale', name, layout.scales)}")
    people, scales, measures, left_out = read_layout(file, layout, wishes)
    sample = Sample(people, wishes, Jobs(progress=progress))
    # A study's analysis goes on without its groups, but here they are what was asked for.
    try:
        groups_of(sample.people, wishes.groups)
    except InputError as failure:
        raise InputError(f"{file}: the groups cannot be compared, as {failure}") from None
    outputs = Outputs(Path(out).resolve())
    sections = [
        group_section(
            "Effects" if sample.groups is None else "Groups", "statistics/groups", measures, sample
        ),
        *symptom_sections(
            sample,
            wishes.symptoms or [],
            scales=scales,
            factored=side_by_side(scales[name] for name in settings.item_factors),
            measures=measures,
            outcomes=measures,
            key=measures,
        ),
    ]
    warnings = [sentence.replace(str(file), file.name) for sentence in left_out] + sample.warnings
    if not any(section.parts for section in sections):
        raise InputError(
            " ".join([*warnings, "There is nothing to test. Add --group, --within or --symptom."])
        )
    sections = [Section("The table", warnings=warnings), *(section for section in sections if section.parts)]
    for section in sections:
        for sentence in section.warnings:
            progress(sentence)
    report = write_page(outputs, file.name, sections)
    outputs.finish()
    return report
