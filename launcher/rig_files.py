"""Checks and writes a rig that was put together from fields rather than read from a file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from trialrig.config.documents import Document
from trialrig.config.errors import InputError
from trialrig.config.rig import Rig
from trialrig.experiments.study.files import write_whole


def checked_rig(values: Mapping[str, Any]) -> Rig:
    try:
        return Document(Path(), dict(values), {}).validate(Rig, values)
    except InputError as failure:
        raise InputError(f"The rig cannot be used yet. {str(failure).partition(', line 1: ')[2]}") from None


def save_rig(values: Mapping[str, Any], file: Path) -> None:
    """A file that is replaced is kept beside it as NAME.bak, with its comments."""
    kept = checked_rig(values).model_dump(mode="json", exclude_unset=True, serialize_as_any=True)
    if file.exists():
        write_whole(file.with_name(file.name + ".bak"), file.read_bytes())
    write_whole(
        file, yaml.safe_dump(kept, sort_keys=False, allow_unicode=True, default_flow_style=None).encode()
    )
