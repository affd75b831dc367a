"""Reads any table of scores as people, scales and measures."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

import pandas as pd

from trialrig.analysis.readers.scores import ID_HEADINGS, by_person, ids_of, leave_out, read_scores, typed
from trialrig.analysis.report.numbers import some_of
from trialrig.analysis.statistics.anova import GROUP
from trialrig.analysis.statistics.inputs import Measure, cells_of
from trialrig.analysis.statistics.scales import keyed, scale_scores
from trialrig.config.analysis import Analysis
from trialrig.config.analysis.statistics import SYMPTOMS, Split
from trialrig.config.delimited import Table, find_columns
from trialrig.config.errors import InputError

MAX_COLUMNS = 1000
_WILD = re.compile(r"(\*|\?|\{\w+\})")


@dataclass(frozen=True)
class Layout:
    """What the table's columns are. A pattern is a heading, which may hold * and ?."""

    # Patterns. `error_{block}` is one measure, with a column for each level of a factor `block`.
    measures: Sequence[str] = ()
    # Factors of a table that has a row for each person and cell.
    within: Sequence[str] = ()
    participant: str | None = None
    # By scale, the patterns of its items. A scale's score can be named like any column.
    scales: Mapping[str, Sequence[str]] = field(default_factory=dict)
    reverse: Sequence[str] = ()
    # The lowest and the highest answer.
    answers: tuple[float, float] | None = None


class Scores(NamedTuple):
    # With each scale's score.
    people: pd.DataFrame
    scales: dict[str, pd.DataFrame]
    measures: list[Measure]
    left_out: list[str]


def read_layout(file: Path, layout: Layout, wishes: Analysis) -> Scores:
    if layout.reverse and not layout.answers:
        raise InputError("To reverse items, give the lowest and highest answer, such as --answers 1 5.")
    facts = {name: kind for name, kind in _facts(wishes).items() if name not in layout.scales}
    table = _read(file, layout, list(facts), optional=GROUP if wishes.groups == GROUP else None)
    left_out: list[str] = []
    known = {
        name: typed(table, role, left_out, facts[name]) for name in facts for role in _roles(table, name)
    }
    people = by_person(table, pd.DataFrame(known, table.cells.index), left_out)
    scales = _scales(table, layout, left_out)
    scores = pd.DataFrame({name: scale_scores(items) for name, items in scales.items()}, people.index)
    keys = {name: typed(table, _roles(table, name)[0], left_out, "text") for name in layout.within}
    for name, levels in keys.items():
        lines = levels.index[levels.isna()]
        leave_out(table, _roles(table, name)[0], lines, "names no cell, and the row is left out.", left_out)
    rows = pd.DataFrame({"participant": ids_of(table, []), **keys}).dropna()
    if layout.measures and len(repeats := rows[rows.duplicated()]):
        left_out.append(
            f"{file}, line {repeats.index[0]}: rows of one person and cell are averaged, for "
            f"{some_of(repeats['participant'])}. If they differ in a factor, name it with --within."
        )
    taken = {role for name in (*known, *keys) for role in _roles(table, name)}
    measures = []
    for pattern in layout.measures:
        if pattern in scales:
            measures.append(Measure(pattern, scores[pattern].dropna().to_frame("value")))
        else:
            measures += _measures(table, pattern, rows, taken, left_out)
    return Scores(people.join(scores), scales, measures, list(dict.fromkeys(left_out)))


def _facts(wishes: Analysis) -> dict[str, Literal["number", "text", "either"]]:
    """The columns that hold one value for each person."""
    facts: dict[str, Literal["number", "text", "either"]] = dict.fromkeys(wishes.covariates, "either")
    composites = wishes.statistics.composites
    numeric = [*(wishes.symptoms or ()), *(part for parts in composites.values() for part in parts)]
    numeric += [name for name in wishes.statistics.mixed_models if name not in (GROUP, SYMPTOMS)]
    if isinstance(wishes.groups, Split):
        numeric.append(wishes.groups.score)
    else:
        facts[wishes.groups] = "text"
    return facts | {name: "number" for name in numeric if name not in composites}


def _read(file: Path, layout: Layout, facts: Sequence[str], optional: str | None) -> Table:
    patterns = [name for name in layout.measures if name not in layout.scales]
    patterns += [*layout.reverse, *(pattern for items in layout.scales.values() for pattern in items)]
    wild = [_expression(pattern) for pattern in patterns if _WILD.search(pattern)]
    plain = [*facts, *layout.within, *(pattern for pattern in patterns if not _WILD.search(pattern))]
    if len(plain) > MAX_COLUMNS:
        raise InputError(f"At most {MAX_COLUMNS:,} columns can be analysed.")
    names: dict[str, Sequence[str]] = {f"={name.casefold()}": [name] for name in plain}
    required = [role for role in names if role != f"={optional}"]
    names["participant"] = [layout.participant] if layout.participant else ID_HEADINGS
    required += ["participant"] if layout.participant or layout.within else []
    table = read_scores(file, names, required, lambda heading: any(one.fullmatch(heading) for one in wild))
    if table.cells.shape[1] > MAX_COLUMNS:
        raise InputError(
            f"{table.cells.shape[1]:,} columns of {file} are named, and the limit is {MAX_COLUMNS:,}."
        )
    for pattern in (pattern for pattern in patterns if not _roles(table, pattern)):
        raise InputError(f"{file} has no column like '{pattern}'. Under a title, name one column in full.")
    return table


def _expression(pattern: str) -> re.Pattern[str]:
    factors = re.findall(r"\{(\w+)\}", pattern)
    if len(set(factors)) < len(factors) or len(_WILD.findall(pattern)) > 4:
        raise InputError(
            f"The pattern '{pattern}' may have four of *, ? and {{FACTOR}}, and each factor once."
        )
    pieces = {"*": ".*", "?": "."} | {f"{{{factor}}}": "(.+?)" for factor in factors}
    return re.compile("".join(pieces.get(piece) or re.escape(piece) for piece in _WILD.split(pattern)), re.I)


def _roles(table: Table, pattern: str) -> list[str]:
    """A role for each column that a pattern names."""
    roles = {heading: role for role, heading in table.headings.items() if role != "participant"}
    if _WILD.search(pattern):
        return [role for heading, role in roles.items() if _expression(pattern).fullmatch(heading)]
    return [list(roles.values())[at] for at in find_columns(list(roles), {"it": [pattern]}).values()]


def _scales(table: Table, layout: Layout, left_out: list[str]) -> dict[str, pd.DataFrame]:
    members = {
        scale: list(dict.fromkeys(role for pattern in patterns for role in _roles(table, pattern)))
        for scale, patterns in layout.scales.items()
    }
    answers = {}
    for role in dict.fromkeys(role for roles in members.values() for role in roles):
        values = typed(table, role, left_out, "number")
        if layout.answers:
            outside = values.notna() & ~values.between(*layout.answers)
            problem = "is not from {:g} to {:g}, and is left out.".format(*layout.answers)
            leave_out(table, role, values.index[outside], problem, left_out)
            values = values.mask(outside)
        answers[table.headings[role]] = values
    reverse = [table.headings[role] for pattern in layout.reverse for role in _roles(table, pattern)]
    for name in (name for name in reverse if name not in answers):
        raise InputError(f"{name} is to be reversed, but it is in no scale.")
    items = by_person(table, pd.DataFrame(answers, table.cells.index), left_out)
    items = keyed(items, reverse, *layout.answers) if layout.answers else items
    return {scale: items[[table.headings[role] for role in roles]] for scale, roles in members.items()}


def _measures(
    table: Table, pattern: str, rows: pd.DataFrame, taken: set[str], left_out: list[str]
) -> list[Measure]:
    factors, roles = re.findall(r"\{(\w+)\}", pattern), _roles(table, pattern)
    within = [*rows.columns.drop("participant"), *factors]
    if clash := {GROUP, "participant", "value"} & set(within) or set(factors) & set(rows):
        raise InputError(f"A factor within people cannot be named '{clash.pop()}' here. Rename it.")
    # A pattern such as * passes over the columns that have another use.
    roles = [role for role in roles if role not in taken or not _WILD.search(pattern)]
    parts = {
        table.headings[role]: rows.assign(value=typed(table, role, left_out, "number")) for role in roles
    }
    if not factors or not parts:
        return [Measure(name, cells_of(part, within)) for name, part in parts.items()]
    cells = (
        part.assign(**dict(zip(factors, found.groups(), strict=True)))
        for name, part in parts.items()
        if (found := _expression(pattern).fullmatch(name))
    )
    name = re.sub(r"[\s_.-]*\{\w+\}", "", pattern).strip(" _.-") or "value"
    return [Measure(name, cells_of(pd.concat(cells, ignore_index=True), within))]
