"""Understands how a column codes its values, and refuses where that would be a guess."""

import math
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from trialrig.analysis.models.model import Role
from trialrig.analysis.readers.cells import Log, column

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", ".", "?", "[]"}
_SUCCESS = {"true", "yes", "win", "won", "gain", "reward", "rewarded", "correct", "positive"}
_FAILURE = {"false", "no", "lose", "loss", "lost", "nonreward", "noreward", "unrewarded", "punishment"}
_FAILURE |= {"incorrect", "wrong", "error", "negative"}

_ASK = "say what it means with `trialrig import --code {role}:VALUE=MEANING`."
_NAMED_LINES = 20
# A space between thousands, or a mark that is followed by the other as the decimal one.
_SURE_GROUPING = re.compile(r"(?<=\d)( (?=\d{3}\b)|,(?=\d{3}(,\d{3})*\.\d)|\.(?=\d{3}(\.\d{3})*,\d))")

Value = float | str | None


def parse(text: str) -> Value:
    """A number, a word in lower case, or None for a missing value."""
    text = unicodedata.normalize("NFKC", text).casefold().removeprefix("'")
    if text in _MISSING:
        return None
    number = _SURE_GROUPING.sub("", text).replace(",", ".").replace("\N{MINUS SIGN}", "-")
    is_number = re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?", number)
    return float(number) if is_number else text.removesuffix(".")


def plain_label(text: str) -> str:
    """Leading zeros stay; the `.0` that a program added to a number goes."""
    return re.sub(r"^([0-9]+)[.,]0+$", r"\1", unicodedata.normalize("NFKC", text).strip("\0"))


def label_key(text: str) -> str:
    """The same for labels that differ only in letter case, spacing or a full stop at the end."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")


def decode(
    logs: Sequence[Log],
    role: Role,
    left_out: list[str] | None = None,
    options: Collection[Value] = (),
) -> pd.Series:
    """Numbers as they are; options and successes as 0 or 1; NaN where missing. Indexed by log and line.

    With `left_out`, stray values in an otherwise clear column become missing and are named there.
    `options` are the two that an option must be one of, where they are known.
    """
    texts = column(logs, role.name)
    values = {text: parse(text) for text in texts.unique()}
    if role.kind == "category":
        return texts.map({text: None if value is None else text for text, value in values.items()})
    parsed = texts.map(values)
    counts: dict[Value, int] = parsed.value_counts().to_dict()
    ask = _ASK.format(role=role.name)

    def refuse(value: Value, problem: str, at: tuple[int, int] | None = None) -> Exception:
        log, line = at or (parsed == value).idxmax()
        return logs[int(log)].error(line, role.name, f"'{texts[log, line][:60]}' {problem}")

    strays = [] if left_out is None else _strays(counts, role)
    if left_out is not None and strays and not _is_another_coding(logs, role, parsed, strays):
        places = parsed.index[parsed.isin(strays)]
        left_out += [
            str(refuse(None, "cannot be read, and is left out.", at)) for at in places[:_NAMED_LINES]
        ]
        if len(places) > _NAMED_LINES:
            left_out.append(f"{len(places) - _NAMED_LINES} more such values of '{role.name}' are left out.")
        counts = {value: count for value, count in counts.items() if value not in strays}
    present = list(counts)
    codes: dict[Value, float] = {}
    if role.kind == "number":
        for word in (value for value in present if isinstance(value, str)):
            raise refuse(word, "is not a number.")
        for text in unclear_thousands(values):
            raise refuse(values[text], "may have a thousands separator. Save the column without.")
        codes = {value: value for value in present if isinstance(value, float)}
    elif role.kind == "option":
        own = [parse(label) for label in role.labels]
        if len(present) > 2:
            problem = "makes a third option, where there are two. Leave a missed trial's cell empty, or "
            raise refuse(present[-1], problem + ask)
        # Options with names, such as decline and gamble, cannot be told apart by sorting.
        if isinstance(own[0], str) and not set(present) <= {0.0, 1.0}:
            options = own
        elif isinstance(own[0], str):
            options = [0.0, 1.0]
        for stray in (value for value in present if options and value not in options):
            raise refuse(stray, f"could mean {' or '.join(role.labels)}. Write those, or {ask}")
        known = set(options or present)
        ordered = (
            own if known <= set(own) else sorted(known, key=lambda value: (isinstance(value, str), value))
        )
        codes = {value: float(index) for index, value in enumerate(ordered)}
    else:
        advice = f"Write 1 for a reward and 0 or -1 for none, or {ask}"
        for value in present:
            if (success := _success(value)) is None:
                raise refuse(value, f"is not a known outcome. {advice}")
            codes[value] = float(success)
        numbers = sorted(value for value in present if isinstance(value, float))
        if len(numbers) > 2 or (len(numbers) == 2 and not numbers[0] <= 0 < numbers[1]):
            listed = ", ".join(f"{number:g}" for number in numbers[:8])
            raise refuse(
                present[-1], f"is one of the codes {listed}, so it is unclear which is a reward. {advice}"
            )
    return texts.map({text: codes.get(value, math.nan) for text, value in values.items()}).astype(float)


def _success(value: Value) -> bool | None:
    if isinstance(value, float):
        return value > 0
    word = re.sub(r"[\s_-]", "", value or "")
    return word in _SUCCESS if word in _SUCCESS | _FAILURE else None


def _strays(counts: dict[Value, int], role: Role) -> list[Value]:
    """Values too rare to be part of the coding. `counts` has the commonest first."""
    values = list(counts)
    if role.kind == "number":
        words: list[Value] = [value for value in values if isinstance(value, str)]
        return words if 2 * sum(counts[word] for word in words) < sum(counts.values()) else []
    rest = [
        value
        for value in values[2:]
        if isinstance(value, float) or _success(value) is None or role.kind == "option"
    ]
    return rest if rest and 10 * sum(counts[value] for value in rest) <= counts[values[1]] else []


def _is_another_coding(logs: Sequence[Log], role: Role, parsed: pd.Series, strays: list[Value]) -> bool:
    """Whether a log has a stray in place of a usual code. Its 1 and 2 among others' 0 and 1 would be misread."""
    if role.kind == "number":
        return False
    people = [who for log in logs for who in log.cells.get("participant", [""] * len(log.lines))]
    own, is_stray = [parsed.index.get_level_values(0), pd.Index(people)], parsed.isin(strays)
    is_repeated = is_stray.groupby(own).sum() > 2
    return bool((is_repeated & (parsed.mask(is_stray).groupby(own).nunique() == 1)).any())


def unclear_thousands(values: Mapping[str, Value]) -> list[str]:
    """Such as 1,430 in a column whose other numbers are whole and in the hundreds, or have decimal points."""
    numbers = {text: value for text, value in values.items() if isinstance(value, float)}
    has_plain_thousand = any(re.match(r"-?[1-9]\d{3}", text) for text in numbers)
    for mark, other in (",.", ".,"):
        pattern = re.compile(rf"-?[1-9]\d{{0,2}}[{mark}]\d{{3}}")
        grouped = list(filter(pattern.fullmatch, numbers))
        # 512.345 beside 1000 is a decimal, but 1,430 beside 1200 may have been typed in.
        if has_plain_thousand and all(abs(numbers[text]) >= 100 for text in grouped):
            continue
        rest = numbers.keys() - set(grouped)
        is_large = any(other in text or abs(numbers[text]) >= 100 for text in rest)
        if grouped and is_large and not any(mark in text and other not in text for text in rest):
            return grouped
    return []
