import ast
from importlib.util import find_spec
from pathlib import Path

from trialrig.config.rig import KEYS


def test_psychopy_gives_each_key_of_a_rig_one_code_on_every_system():
    # Importing the module would need a display, and would show only this system's table.
    source = Path(find_spec("psychopy").origin).parent / "hardware" / "keyboard.py"
    tables = [
        list(ast.literal_eval(node.value).values())
        for node in ast.parse(source.read_bytes()).body
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]).startswith("keyNames")
    ]
    assert len(tables) == 3
    assert {key for key in KEYS for names in tables if names.count(key) != 1} == set()
