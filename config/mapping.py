"""How another program's logs become trials: which files, rows and columns, and what their values mean."""

from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BeforeValidator, Field

from trialrig.config.documents import Document, read_document
from trialrig.config.errors import InputError
from trialrig.config.schema import Schema


def _as_values(given: Any) -> Any:
    return [value or "" for value in (given if isinstance(given, list) else [given])]


# One value or several. Nothing stands for an empty cell, and * for any other.
Values = Annotated[list[str], BeforeValidator(_as_values)]


class LogMapping(Schema):
    """The keys are explained in docs/importing.md."""

    family: str
    format: Literal["table", "eprime"] = "table"
    files: Annotated[str, Field(pattern=r"^[^/\\:*][^/\\:]*$|^\*([^*/\\:][^/\\:]*)?$")] | None = None
    sheet: str | None = None
    columns: dict[str, str | None] = {}
    where: dict[str, Values] = {}
    missed: dict[str, Values] | None = None
    codes: dict[str, dict[str, str | None]] = {}
    unit: Literal["s", "ms"] | None = None
    lists: Literal["first", "last"] | None = None
    markers: str | None = None

    def as_yaml(self) -> str:
        return yaml.safe_dump(self.model_dump(exclude_defaults=True), sort_keys=False, allow_unicode=True)


def read_mapping(file: Path) -> Document:
    if not file.is_file():
        raise InputError(f"There is no mapping file {file}.")
    document = read_document(file, "mapping")
    del document.values["name"]
    return document
