"""Qt is started in a process of its own, as in the presentation, since a process can have only one."""

import json
import subprocess
import sys

SCRIPT = r"""
import json
from trialrig.config.errors import InputError
from trialrig.stimulus.painting import paint
from trialrig.stimulus.pictures import Picture, Text

def ink(text, **style):
    image = paint(Picture(Text(text, **style)), 768).image
    columns = [sum(image.pixel(x, y) >> 24 > 64 for y in range(image.height())) for x in range(image.width())]
    marked = [x for x, count in enumerate(columns) if count]
    return {"columns": columns[marked[0] : marked[-1] + 1], "height": image.height()}

found = {"joined": ink("\u0628" * 4), "stop": ink("\u05d5\u05d5\u05d5\u05d5."), "long": ink("word " * 600)}
try:
    ink("\U0010fffd")
except InputError as refusal:
    found["refusal"] = str(refusal)
print(json.dumps(found))
"""


def test_text_is_shaped_directed_fitted_and_checked_for_glyphs():
    found = json.loads(subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, check=True).stdout)
    # Arabic letters join into one stroke.
    assert all(found["joined"]["columns"])
    # A Hebrew sentence ends on the left, so its full stop is there and its tall letters to the right.
    assert max(found["stop"]["columns"][:4]) < max(found["stop"]["columns"][-4:]) / 2
    assert found["long"]["height"] < 0.76 * 768
    assert "Install a font" in found["refusal"]
