"""Reads a protocol, checking each step against its own task's schema."""

import re
from dataclasses import dataclass
from pathlib import Path

from trialrig.config.documents import Document, KeyPath, read_document
from trialrig.config.errors import InputError, unknown
from trialrig.config.protocol import Protocol, Step
from trialrig.config.rig import Rig
from trialrig.experiments.shocks.prerequisites import check_rig_can_shock
from trialrig.experiments.tasks import find_task, task_names
from trialrig.experiments.tasks.own import adopt


@dataclass(frozen=True)
class LoadedProtocol:
    """A protocol with every default filled in. `document` places later errors at their line."""

    protocol: Protocol
    steps: dict[str, Step]
    document: Document


def load_protocol(source: str | Path) -> LoadedProtocol:
    """Read a protocol file, or a shipped protocol by name."""
    document = read_document(source, "protocol")
    protocol = document.validate(Protocol, document.values)
    steps = {
        name: _load_step(document, protocol, name)
        for name, given in protocol.steps.items()
        if given is not None
    }
    for name in protocol.steps.keys() - steps.keys():
        if ("steps", name, "task") not in document.origins:
            raise document.error(
                ("steps", name), f"there is nothing to remove: {unknown('step', name, steps)}"
            )
    if not steps:
        raise document.error(("steps",), "there is no step left.")
    order = _load_order(document, protocol) or [[name] for name in steps]
    resolved = {name: step.model_dump(mode="json") for name, step in steps.items()}
    return LoadedProtocol(protocol.model_copy(update={"steps": resolved, "order": order}), steps, document)


def _load_order(document: Document, protocol: Protocol) -> list[list[str]]:
    """A step that was removed with `null` also leaves the order that it inherited."""
    order = []
    for position, slot in enumerate(protocol.order):
        entries = []
        for entry in slot:
            parts = [part.strip() for part in entry.split("+")]
            for part in parts:
                if (
                    not re.fullmatch(r"[^/]+(/[1-9][0-9]*)?", part)
                    or part.partition("/")[0] not in protocol.steps
                ):
                    raise document.error(("order", position), unknown("step", part, protocol.steps))
            entries.append(
                "+".join(part for part in parts if protocol.steps[part.partition("/")[0]] is not None)
            )
        owners = [
            name
            for entry in entries
            for name in {part.partition("/")[0] for part in entry.split("+")}
            if name
        ]
        if len(set(owners)) < len(owners):
            raise document.error(
                ("order", position), "blocks of one step come in turn, so they cannot be counterbalanced."
            )
        order.append(list(filter(None, entries)))
    return list(filter(None, order))


def _load_step(document: Document, protocol: Protocol, name: str) -> Step:
    at: KeyPath = ("steps", name)
    given = protocol.steps[name] or {}
    if not re.fullmatch(r"[0-9A-Za-z_-]+", name):
        raise document.error(at, "a step's name may hold ASCII letters, digits, - and _.")
    if "task" not in given:
        others = [other for other, step in protocol.steps.items() if step and "task" in step]
        raise document.error(
            at, f"a new step needs a `task`. Otherwise this is an {unknown('step', name, others)}"
        )

    def folder(key: str) -> Path:
        return document.origin((*at, key))[0].parent

    try:
        if str(given["task"]).endswith(".py"):
            given = {**given, "task": adopt(folder("task") / given["task"])}
        elif given["task"] not in task_names():
            raise InputError(unknown("task", str(given["task"]), [*task_names(), "FILE.py"]))
        task = find_task(given["task"])
    except InputError as failure:
        raise document.error((*at, "task"), str(failure)) from None
    try:
        step = document.validate(task.Settings, given, at).with_files(folder)
    except ValueError as failure:
        raise document.error(at, str(failure)) from None
    if step.owed_after and not protocol.steps.get(step.owed_after):
        raise document.error((*at, "owed_after"), unknown("step", step.owed_after, protocol.steps))
    for marker in step.markers.keys() - task.markers.keys():
        raise document.error((*at, "markers", marker), unknown("marker", marker, task.markers))
    for group in set(step.groups) - set(protocol.groups):
        raise document.error((*at, "groups"), unknown("group", group, protocol.groups))
    if step.scanner and protocol.scanner is None:
        raise document.error((*at, "scanner"), "the protocol needs a `scanner` section with tr_s.")
    return step.model_copy(update={"markers": {**task.markers, **step.markers}})


def check_rig_suits(protocol: Protocol, rig: Rig) -> None:
    """Refuse a rig that lacks something the protocol needs."""
    check_rig_can_shock(protocol, rig)
    for name, step in protocol.steps.items():
        assert step is not None
        if step["scanner"] and rig.scanner is None:
            raise InputError(
                f"Step '{name}' needs scanner pulses, but the rig '{rig.name}' has no `scanner` section. "
                "Give --rig a rig file that has one, or the shipped fmri-keyboard."
            )
        for response in find_task(step["task"]).responses:
            if response not in rig.response_by_button().values():
                raise InputError(
                    f"Step '{name}' needs the response '{response}', but the rig '{rig.name}' gives it no "
                    "button under `responses`."
                )
    if protocol.amplifier and not rig.markers:
        raise InputError(
            f"The protocol records {protocol.amplifier.upper()}, but the rig '{rig.name}' has no `markers`. Give "
            "--rig a rig file that has them, or set `amplifier: null` in a protocol that extends this one."
        )
    if protocol.field_height_deg and not (rig.display.width_cm and rig.display.distance_cm):
        raise InputError(
            f"The protocol sets field_height_deg, so the rig '{rig.name}' needs display.width_cm and "
            "display.distance_cm."
        )
