"""A persona with a speech bubble above two words, feedback, and the rating scale."""

from collections.abc import Sequence
from typing import Any

from trialrig.experiments.tasks.social.faces import portrait
from trialrig.experiments.tasks.social.schedule import Guess
from trialrig.experiments.tasks.social.settings import Settings
from trialrig.stimulus.drawing import Drawing, button
from trialrig.stimulus.pictures import MUTED, WHITE, Box, Circle, Picture, Place, Polygon, Text

_X = {"left": -0.29, "right": 0.29}
_SPEAKER = (-0.36, 0.24)
_WORDS_Y, _SCALE_Y, _SCALE_WIDTH = -0.14, -0.19, 0.9


class SocialDrawing(Drawing):
    def __init__(self, settings: Settings, rows: Sequence[Guess]) -> None:
        texts = settings.texts
        self._personas = {row.block: self._persona(settings, row) for row in rows if row.pair is None}
        self._card = Picture(Box(0.5, 0.17, fill="#1d2025", rounding=0.025))
        self._frame = Picture(Box(0.5, 0.17, line=WHITE, line_width=0.007, rounding=0.025))
        self._words = {
            pair: [
                Picture(Text(word, size=0.052, width=0.47, max_height=0.09))
                for word in settings.word_pairs[pair]
            ]
            for pair in {row.pair for row in rows if row.pair is not None}
        }
        self._feedback = {
            name: Place(Picture(Text(getattr(texts, name), 0, -0.35, 0.065, colour, True, max_height=0.15)))
            for name, colour in (("correct", "#5fd38d"), ("incorrect", "#ff7b72"), ("omission", WHITE))
        }
        self._begin = Place(button(texts.begin, 0.5), y=-0.41, response="right")
        ticks = (
            Box(0.004, 0.04 if tick % 5 == 0 else 0.02, (tick / 10 - 0.5) * _SCALE_WIDTH, fill=MUTED)
            for tick in range(11)
        )
        self._scale = Picture(
            Box(_SCALE_WIDTH, 0.006, fill=MUTED),
            *ticks,
            Text(texts.lowest, -_SCALE_WIDTH / 2, -0.075, 0.032, width=0.38, max_height=0.09),
            Text(texts.highest, _SCALE_WIDTH / 2, -0.075, 0.032, width=0.38, max_height=0.09),
        )
        self._marker = Picture(Circle(0.021, fill="#56b4e9", line=WHITE, line_width=0.004))
        self._hints = [
            Place(button(texts.rate_in_time, 1.0), y=-0.41),
            Place(button(texts.rate_and_confirm, 1.0), y=-0.41, response="confirm"),
        ]

    @staticmethod
    def _persona(settings: Settings, row: Guess) -> dict[str, Picture]:
        name = settings.texts.personas[row.face]

        def text(kind: str) -> str:
            template: str = getattr(settings.texts, f"{kind}_{row.referent}")
            return template.replace("{persona}", name).replace("{other}", settings.texts.other)

        return {
            "face": portrait(row.face),
            "name": Picture(Text(name, y=-0.205, size=0.032, colour=MUTED, width=0.4, max_height=0.05)),
            "meet": Picture(Text(text("meet"), y=-0.17, size=0.042, max_height=0.3)),
            "bubble": Picture(
                Polygon(((-0.17, 0.22), (-0.1, 0.27), (-0.1, 0.21)), WHITE),
                Box(0.65, 0.19, 0.215, 0.25, WHITE, rounding=0.045),
                Text(text("about"), 0.215, 0.25, 0.05, "#1d2025", width=0.6, max_height=0.16),
            ),
            "rate": Picture(Text(text("rate"), y=-0.03, size=0.044, max_height=0.16)),
        }

    def introduction(self, persona: int, waits: bool) -> list[Place]:
        parts = self._personas[persona]
        return [Place(parts["face"], y=0.16), Place(parts["meet"]), *([self._begin] if waits else [])]

    def between(self, persona: int) -> list[Place]:
        parts = self._personas[persona]
        return [Place(parts["face"], *_SPEAKER), Place(parts["name"], *_SPEAKER)]

    def words(self, persona: int, pair: int, positive_left: bool, response: str | None = None) -> list[Place]:
        places = [*self.between(persona), Place(self._personas[persona]["bubble"])]
        for side, word in zip(_X, self._words[pair][:: 1 if positive_left else -1], strict=True):
            places += [Place(self._card, _X[side], _WORDS_Y, response=side), Place(word, _X[side], _WORDS_Y)]
        return [*places, Place(self._frame, _X[response], _WORDS_Y)] if response else places

    chosen = words

    def correct(self, **chosen: Any) -> list[Place]:
        return [*self.words(**chosen), self._feedback["correct"]]

    def incorrect(self, **chosen: Any) -> list[Place]:
        return [*self.words(**chosen), self._feedback["incorrect"]]

    def omission(self, persona: int) -> list[Place]:
        return [*self.between(persona), self._feedback["omission"]]

    def rating(self, persona: int, confirms: bool, value: int) -> list[Place]:
        parts = self._personas[persona]
        return [
            Place(parts["face"], y=0.25),
            Place(parts["rate"]),
            Place(self._scale, y=_SCALE_Y),
            Place(self._marker, (value / 100 - 0.5) * _SCALE_WIDTH, _SCALE_Y),
            self._hints[confirms],
        ]
