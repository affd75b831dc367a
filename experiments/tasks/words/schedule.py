"""Deals the words into blocks."""

from collections import defaultdict

import numpy as np

from trialrig.experiments.jitter import draw_durations_s
from trialrig.experiments.task import Row
from trialrig.experiments.tasks.words.lists import Word
from trialrig.experiments.tasks.words.settings import Settings


class WordRow(Row):
    word: str
    stimulus: str
    category: str
    fixation_s: float
    starts_block: bool


def make_schedule(settings: Settings, rng: np.random.Generator) -> list[WordRow]:
    blocks: list[list[Word]] = [[] for _ in range(settings.blocks)]
    half = settings.trials_per_block // 2
    for stimulus in ("threat", "neutral"):
        dealt = _interleaved([word for word in settings.words if word.stimulus == stimulus], rng)
        for number, block in enumerate(blocks):
            block += dealt[number * half : (number + 1) * half]
    fixations_s = iter(
        draw_durations_s(settings.fixation_s, settings.blocks * settings.trials_per_block, rng)
    )
    return [
        WordRow(
            block=number,
            word=block[index].text,
            stimulus=block[index].stimulus,
            category=block[index].category,
            fixation_s=next(fixations_s),
            starts_block=position == 0,
        )
        for number, block in enumerate(blocks, 1)
        for position, index in enumerate(rng.permutation(len(block)))
    ]


def _interleaved(words: list[Word], rng: np.random.Generator) -> list[Word]:
    """In a random order of which every stretch holds each category in its share."""
    categories: dict[str, list[Word]] = defaultdict(list)
    for word in words:
        categories[word.category].append(word)
    places: dict[str, float] = {}
    for members in categories.values():
        evenly = (rng.permutation(len(members)) + rng.random()) / len(members)
        places |= dict(zip((word.text for word in members), evenly.tolist(), strict=True))
    return sorted(words, key=lambda word: places[word.text])
