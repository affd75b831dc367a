import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageChops

# Shows a picture with plain, patterned, half-clear and clear parts, and saves it as painted and as shown.
SHOW = """
import os, sys
from PIL import ImageGrab
from trialrig.config.rig import Display, Rig
from trialrig.experiments.engine.interfaces import Screen
from trialrig.experiments.protocols import load_protocol
from trialrig.stimulus.drawing import Drawing
from trialrig.stimulus.painting import paint
from trialrig.stimulus.pictures import Box, Circle, Picture, Place, Text
from trialrig.stimulus.window import Window

picture = Picture(Box(0.5, 0.3, 0.2, 0.1, "#c04010"), Circle(0.2, -0.2, line="#20e080"), Text("Gamble or not"))

class Card(Drawing):
    background = "#000000"

    def card(self):
        return [Place(picture, 0.1, -0.05)]

display = Display(mirror_horizontal=sys.argv[1] == "mirror", photodiode={"corner": "top_left", "size_px": 20})
window = Window(Rig(display=display, sound="none", pointer=False), load_protocol("words").protocol, [], False)
# PsychoPy sets this on a Mac's Retina screen, where its `pix` then count two of the screen's.
window.psychopy.useRetina = sys.argv[1] == "retina"
for _ in range(3):
    window.flip(Screen(Card(None, []), "card", {}), 0.0, True)
ImageGrab.grab(xdisplay=os.environ["DISPLAY"]).save("shown.png")
paint(picture, window.description["field_height_px"]).image.save("painted.png")
window.close()
"""


@pytest.mark.parametrize("screen", ["retina", "mirror"])
def test_the_window_shows_a_picture_and_the_photodiodes_patch_pixel_for_pixel(display, tmp_path, screen):
    done = subprocess.run([sys.executable, "-c", SHOW, screen], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr
    painted, shown = Image.open(tmp_path / "painted.png"), Image.open(tmp_path / "shown.png").convert("RGB")
    painted = Image.alpha_composite(Image.new("RGBA", painted.size, "black"), painted).convert("RGB")
    corner = shown.crop((0, 0, 40, 40))
    assert corner.getbbox() == (0, 0, 20, 20) and corner.crop((0, 0, 20, 20)).getcolors() == [
        (400, (255,) * 3)
    ]
    shown.paste("black", (0, 0, 20, 20))
    if screen == "mirror":
        shown = shown.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    painted, shown = (image.crop(image.getbbox()) for image in (painted, shown))
    assert painted.size == shown.size
    assert np.max(ImageChops.difference(painted, shown)) <= 1
