"""The command that says what ships."""

import sys
from typing import Annotated, Literal

from typer import Argument, Typer

app = Typer()


@app.command("list")
def list_shipped(what: Annotated[Literal["protocols", "rigs", "models", "devices"], Argument()]) -> None:
    """List the shipped protocols, rigs, models or devices. One name a line when piped."""
    described = _described(what)
    width = max(map(len, described))
    for name, description in described.items():
        print(f"{name:{width}}  {description}".rstrip() if sys.stdout.isatty() else name)


def _described(what: str) -> dict[str, str]:
    if what == "models":
        from trialrig.analysis.models.catalogue import families, find_models

        return {model.name: ", ".join(model.free) for model in find_models(families())}
    if what == "devices":
        from trialrig.config.devices import INPUTS, OUTPUTS

        kinds = {schema.model_fields["kind"].default: str(schema.__doc__) for schema in (*INPUTS, *OUTPUTS)}
        return {"keyboard": "Keys, and button boxes or scanner pulses that arrive as keys.", **kinds}
    from trialrig.config.documents import read_document, shipped_names

    kind = what.removesuffix("s")
    return {name: read_document(name, kind).values.get("description", "") for name in shipped_names(kind)}
