"""Holds the arrows between the folders."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "config": set(),
    "hardware": {"config"},
    "stimulus": {"config"},
    "experiments": {"config", "hardware", "stimulus"},
    "analysis": {"config", "experiments"},
}


def imported_modules(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def folders_used(file):
    return {name.split(".")[1] for name in imported_modules(file) if name.startswith("trialrig.")}


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_folder_imports_only_from_those_below_it(folder):
    files = list((ROOT / folder).rglob("*.py"))
    assert files
    assert {
        file: used for file in files if (used := folders_used(file) - MAY_IMPORT[folder] - {folder})
    } == {}


def loaded_after(code):
    script = f"{code}\nimport sys\nprint(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    return set(done.stdout.split())


def test_the_engine_and_the_rules_of_tasks_load_nothing_that_draws():
    loaded = loaded_after(
        "import trialrig.experiments.simulation\n"
        "from trialrig.experiments.tasks import find_task, task_names\n"
        "list(map(find_task, task_names()))"
    )
    assert "trialrig.experiments.tasks.reversal.rules" in loaded
    assert not loaded & {"trialrig.stimulus", "psychopy", "PyQt6", "serial"}


def test_analysis_loads_no_window_or_port_library():
    loaded = loaded_after(
        "import importlib, pkgutil, trialrig.analysis as package\n"
        "for found in pkgutil.walk_packages(package.__path__, 'trialrig.analysis.'):\n"
        "    importlib.import_module(found.name)"
    )
    assert "numba" in loaded
    assert not loaded & {"psychopy", "pyglet", "PyQt6", "serial", "pylsl"}


def test_the_command_line_loads_nothing_heavy_before_a_command_runs():
    assert not loaded_after("import trialrig.launcher.cli") & {
        "numpy",
        "pandas",
        "pydantic",
        "PyQt6",
        "psychopy",
    }
