import ast
from importlib.util import find_spec
from pathlib import Path

import pytest

from trialrig.config.rig import KEYS
from trialrig.launcher.window.key_names import names_by_code


@pytest.fixture(scope="module")
def tables():
    # Importing the module would need a display, and would show only this system's table.
    source = Path(find_spec("psychopy").origin).parent / "hardware" / "keyboard.py"
    return {
        name.removeprefix("keyNames"): ast.literal_eval(node.value)
        for node in ast.parse(source.read_bytes()).body
        if isinstance(node, ast.Assign) and (name := ast.unparse(node.targets[0])).startswith("keyNames")
    }


def test_psychopy_gives_each_key_of_a_rig_one_code_on_every_system(tables):
    assert len(tables) == 3
    assert {key for key in KEYS for names in tables.values() if [*names.values()].count(key) != 1} == set()


def test_the_operators_window_names_the_character_keys_as_the_task_does(tables):
    on_linux = names_by_code("linux")
    assert len(on_linux) == 26 + 10 + 6
    # Psychtoolbox counts X11's codes from one.
    assert on_linux == {code: tables["Linux"][code + 1] for code in on_linux}
    assert names_by_code("win32") == {
        code: key for code, key in tables["Win"].items() if key in on_linux.values()
    }
    # On a Mac the two libraries use different codes. These are Carbon's kVK_ANSI constants.
    carbon = {0x09: "v", 0x10: "y", 0x17: "5", 0x1D: "0", 0x23: "p", 0x29: "semicolon", 0x2F: "period"}
    assert carbon.items() <= names_by_code("darwin").items()
    assert set(on_linux.values()) <= set(names_by_code("darwin").values())
