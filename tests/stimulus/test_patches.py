import numpy as np
import pytest

from trialrig.experiments.tasks.spaceship import art
from trialrig.stimulus.painting import paint
from trialrig.stimulus.patches import cut_into_patches
from trialrig.stimulus.pictures import Box, Picture, Text

CARD = Picture(Box(0.9, 0.5, fill="#102030", rounding=0.05), Text("Gamble"))
STARS = art.stars(1, 0.002, "#ffffff")


def pixels_of(picture):
    image = paint(picture, 1080).image
    data = image.constBits().asstring(image.sizeInBytes())
    return np.frombuffer(data, np.uint32).reshape(image.height(), image.width())


@pytest.mark.parametrize("picture", [CARD, STARS, art.ship(), Picture()])
def test_the_patches_make_up_the_picture_and_never_overlap(picture):
    pixels = pixels_of(picture)
    patches = cut_into_patches(pixels)
    rebuilt, layers = np.zeros_like(pixels), np.zeros(pixels.shape, int)
    for (left, top, right, bottom), colour in zip(patches.plain, patches.colours, strict=True):
        rebuilt[top:bottom, left:right] = colour
        layers[top:bottom, left:right] += 1
    for boxes, alpha in ((patches.opaque, 0xFF000000), (patches.blended, 0)):
        for left, top, right, bottom in boxes:
            rebuilt[top:bottom, left:right] = pixels[top:bottom, left:right] | alpha
            layers[top:bottom, left:right] += 1
    assert (rebuilt == pixels).all() and layers.max() <= 1


@pytest.mark.parametrize("picture", [CARD, STARS])
def test_little_of_a_plain_or_mostly_clear_picture_is_sampled(picture):
    pixels = pixels_of(picture)
    patches = cut_into_patches(pixels)
    left, top, right, bottom = np.vstack([patches.opaque, patches.blended]).T
    assert ((right - left) * (bottom - top)).sum() < 0.15 * pixels.size
