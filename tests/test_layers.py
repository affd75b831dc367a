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


def test_only_a_tasks_drawing_touches_the_stimulus_folder():
    files = [*ROOT.glob("experiments/tasks/*/*.py"), *ROOT.glob("experiments/engine/*.py")]
    touching = {file.stem for file in files if "stimulus" in folders_used(file)}
    assert "drawing" in touching
    assert touching <= {"drawing", "art", "screens"}


def loaded_after(code):
    script = f"{code}\nimport sys\nprint(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    return {name.partition(".")[0] for name in done.stdout.split()}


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
