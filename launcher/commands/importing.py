"""The command that turns other programs' logs into one table."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer

from trialrig.config.errors import InputError
from trialrig.launcher.commands.shared import say

app = Typer()

Texts = list[str] | None


@app.command("import")
def import_(
    path: Annotated[Path, Argument(metavar="PATH", help="A log, or a folder of logs.")],
    out: Annotated[Path, Option(metavar="TABLE.tsv", help="The table to write.")],
    mapping: Annotated[Path | None, Option(metavar="FILE", help="A saved mapping. Flags add to it.")] = None,
    family: Annotated[
        str | None, Option(metavar="NAME", help="The models that it is for, such as reversal.")
    ] = None,
    column: Annotated[Texts, Option(metavar="ROLE=NAME", help="The heading of a role's column.")] = None,
    where: Annotated[
        Texts, Option(metavar="COLUMN=VALUE", help="The rows that are trials. * is any value.")
    ] = None,
    missed: Annotated[
        Texts, Option(metavar="COLUMN=VALUE", help="The trials that were missed, or none.")
    ] = None,
    code: Annotated[
        Texts, Option(metavar="ROLE:VALUE=MEANING", help="What a value means. Nothing is a miss.")
    ] = None,
    unit: Annotated[Literal["s", "ms"] | None, Option(help="Of the response times.")] = None,
    lists: Annotated[
        Literal["first", "last"] | None, Option(help="What counts in a cell with a list.")
    ] = None,
    markers: Annotated[
        str | None, Option(metavar="ROLE", help="Rows are markers, and this role's open a trial.")
    ] = None,
    kind: Annotated[
        Literal["table", "eprime"] | None, Option("--format", help="eprime is its text log.")
    ] = None,
    files: Annotated[str | None, Option(metavar="PATTERN", help="The names of the logs in a folder.")] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")] = None,
    save_mapping: Annotated[
        Path | None, Option(metavar="FILE", help="Keep the mapping for next time.")
    ] = None,
) -> None:
    """Turn PsychoPy, jsPsych, Gorilla, E-Prime, BIDS, hBayesDM or Excel logs into a table for `fit`."""
    from trialrig.analysis.importing.trials import import_logs
    from trialrig.experiments.study.files import write_whole

    if save_mapping and save_mapping.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"The mapping's name should end in .yaml, unlike {save_mapping}.")
    keys: dict[str, Any] = {"family": family, "format": kind, "files": files, "sheet": sheet}
    keys |= {"unit": unit, "lists": lists, "markers": markers}
    keys = {key: value for key, value in keys.items() if value is not None}
    for text in column or ():
        role, heading = _split("--column ROLE=NAME", text, "=")
        keys.setdefault("columns", {})[role] = heading or None
    if missed == ["none"]:
        keys["missed"], missed = {}, None
    for key, conditions in (("where", where), ("missed", missed)):
        for text in conditions or ():
            heading, value = _split(f"--{key} COLUMN=VALUE", text, "=")
            keys.setdefault(key, {}).setdefault(heading, []).append(value)
    for text in code or ():
        role, pair = _split("--code ROLE:VALUE=MEANING", text, ":")
        value, meaning = _split("--code ROLE:VALUE=MEANING", pair, "=")
        keys.setdefault("codes", {}).setdefault(role, {})[value] = meaning or None
    imported = import_logs(path, out, mapping, **keys)
    if save_mapping:
        write_whole(save_mapping, imported.mapping.as_yaml().encode())
    trials = imported.trials
    people, logs = trials["participant"].nunique(), trials["source_file"].nunique()
    say(f"Trials: {len(trials)}. Participants: {people}. Files: {logs}.")
    if "choice" in trials:
        say(f"Missed trials: {trials['choice'].isna().sum()}.")
    for role, codes in imported.mapping.codes.items():
        say(f"{role}: " + ", ".join(f"{value} = {meaning or 'missing'}" for value, meaning in codes.items()))
    if imported.mapping.unit:
        say(f"Response times were read as {imported.mapping.unit}, and are written in seconds.")
    for problem in imported.left_out:
        say(problem)
    print(out)


def _split(usage: str, text: str, sign: str) -> tuple[str, str]:
    before, found, after = text.partition(sign)
    if not before.strip() or not found:
        raise InputError(f"Write {usage}, not '{text}'.")
    return before.strip(), after.strip()
