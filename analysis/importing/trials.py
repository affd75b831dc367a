"""Other programs' logs as one table that `trialrig fit` reads with no flags."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationError

from trialrig.analysis.fitting.dataset import KEYS
from trialrig.analysis.importing.rows import LABELS, Question, read_rows
from trialrig.analysis.models.catalogue import families
from trialrig.analysis.models.model import Role
from trialrig.analysis.readers.cells import Log, column
from trialrig.analysis.readers.codings import parse, plain_label
from trialrig.analysis.readers.logs import find_logs, join_logs, read_each
from trialrig.config.documents import KeyPath
from trialrig.config.errors import InputError, unknown
from trialrig.config.mapping import LogMapping, read_mapping
from trialrig.experiments.study.files import write_json, write_tsv

# A person's median response time is seconds up to the first, and milliseconds from the second.
_SURELY_S, _SURELY_MS = 20, 100


@dataclass(frozen=True)
class Imported:
    """`mapping` is the one given, with the unit and the options' codes as they were read."""

    trials: pd.DataFrame
    mapping: LogMapping
    left_out: list[str]


def import_logs(
    path: str | Path, out: str | Path | None = None, mapping: str | Path | None = None, **keys: Any
) -> Imported:
    """Read a log or a folder of logs through a mapping file, to which `keys` add.

    With `out`, write the table there, and beside it a .json file with the mapping and what was left out.
    """
    path, table = Path(path), None if out is None else Path(out)
    chosen = _mapping(mapping, keys)
    roles = _roles(chosen.family)
    files = _files(path, chosen, table)
    left_out: list[str] = []
    try:
        logs = read_each(files, lambda file: read_rows(file, chosen, roles, left_out), left_out)
    except Question as question:
        raise InputError(str(question)) from None
    coded = [role for role, codes in chosen.codes.items() if any(codes.values())]
    trials = join_logs(logs, roles, left_out, coded)
    codes = dict(chosen.codes)
    for option in (role for role in roles if role.kind == "option" and role.name in trials):
        labels = trials[option.name].map(dict(enumerate(option.labels)))
        pairs = pd.concat([column(logs, option.name), labels], axis=1).dropna().drop_duplicates()
        if option.name not in coded and any(parse(text) != parse(label) for text, label in pairs.to_numpy()):
            codes[option.name] = codes.get(option.name, {}) | dict(sorted(map(tuple, pairs.to_numpy())))
        trials[option.name] = labels
    unit = _unit(trials, chosen) if "rt" in trials else None
    for time in {"rt", "deadline"} & set(trials) if unit == "ms" else ():
        trials[time] /= 1000
    imported = Imported(
        _laid_out(trials, logs, path), chosen.model_copy(update={"codes": codes, "unit": unit}), left_out
    )
    if table:
        write_tsv(table, list(imported.trials), imported.trials.to_numpy(object).tolist())
        record = {"Mapping": imported.mapping.model_dump(exclude_defaults=True), "LeftOut": left_out}
        write_json(table.with_suffix(".json"), record)
    return imported


def _roles(family: str) -> list[Role]:
    roles = list(families()[family].roles)
    return (
        roles if any(role.name == "rt" for role in roles) else [*roles, Role("rt", "number", required=False)]
    )


def _mapping(file: str | Path | None, keys: Mapping[str, Any]) -> LogMapping:
    document = None if file is None else read_mapping(Path(file))
    values = dict(document.values if document else {})
    values |= {key: _merged(values.get(key), given) for key, given in keys.items()}
    if "family" not in values:
        raise InputError(f"Say which models the trials are for with --family: {', '.join(families())}.")
    if document:
        document.validate(LogMapping, {"family": values["family"]} | document.values)
    try:
        mapping = LogMapping.model_validate(values)
    except ValidationError as failure:
        first = failure.errors()[0]
        raise InputError(f"Mapping {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    for at, problem in _faults(mapping):
        if document and at in document.origins and at[0] not in keys:
            raise document.error(at, problem)
        raise InputError(f"Mapping {'.'.join(map(str, at))}: {problem}")
    return mapping


def _merged(saved: Any, given: Any) -> Any:
    if isinstance(saved, Mapping) and isinstance(given, Mapping) and given:
        return {**saved, **{key: _merged(saved.get(key), value) for key, value in given.items()}}
    return given


def _faults(mapping: LogMapping) -> Iterator[tuple[KeyPath, str]]:
    if mapping.family not in families():
        yield ("family",), unknown("family", mapping.family, families())
        return
    roles = {role.name: role for role in _roles(mapping.family)}
    for key, named in (("columns", mapping.columns), ("codes", mapping.codes)):
        for name in (name for name in named if name not in (*LABELS, *roles)):
            yield (key, name), unknown("role", name, [*LABELS, *roles])
    for role in roles.values():
        allowed = {"option": role.labels, "success": ("0", "1")}.get(role.kind)
        for value, meaning in mapping.codes.get(role.name, {}).items():
            if allowed and meaning and meaning not in allowed:
                problem = f"should be {' or '.join(allowed)}, or nothing for a miss, not '{meaning}'."
                yield ("codes", role.name, value), problem
    if mapping.markers and mapping.markers not in roles.keys() & mapping.codes.keys():
        yield (
            ("markers",),
            "should be the role, such as choice, whose codes are the markers that open a trial.",
        )


def _files(path: Path, mapping: LogMapping, out: Path | None) -> list[Path]:
    if out and out.suffix.lower() != ".tsv":
        raise InputError(f"The table's name should end in .tsv, unlike {out}.")
    if out and path.resolve() in (out.resolve(), *out.resolve().parents):
        raise InputError(f"{out} would replace the logs or be read as one of them. Write it somewhere else.")
    if out and (record := out.with_suffix(".json")).is_file() and b'"LeftOut"' not in record.read_bytes():
        raise InputError(f"The record of this import would replace {record}. Give the table another name.")
    is_bids = (path / "dataset_description.json").is_file()
    usual = "*.txt" if mapping.format == "eprime" else "*_events.tsv" if is_bids else "*"
    files = find_logs(path, pattern=mapping.files or usual)
    tasks = sorted({task for file in files for task in re.findall(r"_task-([0-9A-Za-z]+)", file.name)})
    if len(tasks) > 1 and not mapping.files:
        raise InputError(
            f'{path} holds the tasks {", ".join(tasks)}. Choose, as in --files "*_task-{tasks[0]}_*".'
        )
    return files


def _unit(trials: pd.DataFrame, mapping: LogMapping) -> str | None:
    """The stated unit, or the only one that the times of every person and file allow."""
    logs = [trials["participant"], trials.index.get_level_values(0)]
    medians = trials["rt"].where(trials["rt"] > 0).groupby(logs).median().dropna()
    if medians.empty:
        return mapping.unit
    wrong = {"s": medians[medians >= _SURELY_MS], "ms": medians[medians <= _SURELY_S]}
    possible = [unit for unit in ([mapping.unit] if mapping.unit else wrong) if wrong[unit].empty]
    if len(possible) == 1 and (mapping.unit or not medians.between(_SURELY_S, _SURELY_MS).all()):
        return possible[0]
    ends: dict[Any, None] = dict.fromkeys([medians.idxmin(), medians.idxmax()])
    said = " and ".join(f"{medians[log]:g} for participant {log[0]}" for log in ends)
    if possible:
        raise InputError(f"The median response time is {said}. Say what it is with --unit s or --unit ms.")
    what = f"in the unit '{mapping.unit}'" if mapping.unit else "in one unit. Import each unit's logs apart"
    raise InputError(f"The median response time is {said}, which cannot be {what}.")


def _laid_out(trials: pd.DataFrame, logs: Sequence[Log], path: Path) -> pd.DataFrame:
    """With trials numbered through each series, and with the file and line that each came from."""
    for label in ("session", "block", "group", "score"):
        if all(label in log.cells for log in logs):
            trials[label] = column(logs, label).map(str if label == "score" else plain_label)
    trials["trial"] = trials.groupby([key for key in KEYS if key in trials]).cumcount() + 1
    folder = path if path.is_dir() else path.parent
    names = pd.Index([log.file.relative_to(folder).as_posix() for log in logs])
    trials["source_file"] = names[trials.index.get_level_values(0)]
    trials["source_line"] = trials.index.get_level_values(1)
    first = [label for label in LABELS if label in trials]
    return trials[[*first, *trials.columns.drop(first)]].reset_index(drop=True)
