"""Writes sections: their tables and figures as files, and all of it as one page."""

import base64
import importlib.metadata
import platform
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from trialrig.analysis.descriptions import DESCRIPTIONS
from trialrig.analysis.outputs import Outputs
from trialrig.analysis.report.numbers import column_texts
from trialrig.analysis.report.sections import Code, Heading, Plot, Section, Table
from trialrig.analysis.report.style import as_svg
from trialrig.experiments.study.files import write_whole

# The page stays the same size however many people there are. The files have everything.
_OPEN_ROWS, _MOST_ROWS, _OPEN_LINES, _MOST_LINES = 12, 200, 5, 100
_ALWAYS_USED = ("numpy", "scipy", "pandas", "matplotlib")


def write_page(
    outputs: Outputs,
    title: str,
    sections: Sequence[Section],
    lead: str = "",
    banners: Sequence[tuple[str, Sequence[str]]] = (),
) -> Path:
    """Return the page's path. `banners` are what must be known before all else, each with its heading."""
    libraries = {*_ALWAYS_USED, *(library for section in sections for library in section.libraries)}
    versions = [f"{library} {importlib.metadata.version(library)}" for library in sorted(libraries)]
    shown = [
        {"title": section.title, "parts": parts}
        for section in sections
        if (parts := [laid for part in section.parts if (laid := _part(outputs, part))])
    ]
    warnings = [(section.title, text) for section in sections for text in dict.fromkeys(section.warnings)]
    if warnings:
        outputs.table("report_warnings", pd.DataFrame(warnings, columns=["section", "warning"]))
    # Whatever goes in stays text.
    template = jinja2.Template(
        Path(__file__).with_name("report.html").read_text("utf-8"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    page = template.render(
        version=importlib.metadata.version("trialrig"),
        title=title,
        lead=lead,
        banners=banners,
        findings=[_lines(section.title, section.findings) for section in sections if section.findings],
        warnings=[_lines(section.title, section.warnings) for section in sections if section.warnings],
        sections=shown,
        anchors={section["title"]: f"section-{place}" for place, section in enumerate(shown, 1)},
        methods=[(section.title, " ".join(section.methods)) for section in sections if section.methods],
        software=", ".join([f"Python {platform.python_version()}", *versions]),
        references=sorted({reference for section in sections for reference in section.references}),
    )
    write_whole(file := outputs.file("report.html"), page.encode())
    return file


def _lines(title: str, lines: Sequence[str]) -> dict[str, Any]:
    lines = list(dict.fromkeys(lines))
    cut = len(lines) if len(lines) <= _OPEN_LINES + 1 else _OPEN_LINES
    more = lines[cut:_MOST_LINES]
    if len(lines) > _MOST_LINES:
        more.append(f"And {len(lines) - _MOST_LINES:,} more, which the tables beside this page have.")
    return {"title": title, "open": lines[:cut], "more": more, "folded": len(lines) - cut}


def _part(outputs: Outputs, part: str | Table | Plot) -> dict[str, Any] | None:
    if isinstance(part, str):
        return {"kind": {Heading: "heading", Code: "code"}.get(type(part), "paragraph"), "text": part}
    if isinstance(part, Plot):
        name, svg = f"figures/{part.name}.svg", as_svg(part.figure)
        write_whole(outputs.file(name), svg)
        image = "data:image/svg+xml;base64," + base64.b64encode(svg).decode()
        return {"kind": "plot", "image": image, "caption": part.caption, "file": name}
    if part.rows.empty:
        return None
    descriptions = {**DESCRIPTIONS, **part.descriptions}
    if not part.excerpt:
        outputs.table(part.name, part.rows, descriptions)
    top = part.rows.head(_MOST_ROWS)
    columns = {name: column_texts(name, top[name]) for name in part.shown if name in top}
    if not columns:
        return None
    rows = list(zip(*(texts for texts, _ in columns.values()), strict=True))
    return {
        "kind": "table",
        "caption": part.caption,
        "file": f"{part.name}.tsv",
        "columns": [(part.shown[name], descriptions.get(name, ""), columns[name][1]) for name in columns],
        "rows": rows,
        # Folding away a row or two would save nothing.
        "open_rows": 0 if part.folded else len(rows) if len(rows) <= _OPEN_ROWS + 4 else _OPEN_ROWS,
        "total": len(part.rows),
    }
