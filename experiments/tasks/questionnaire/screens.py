"""The screen of one item, for this task's drawing and for any other that asks ratings."""

from typing import NamedTuple

from trialrig.experiments.tasks.questionnaire.form import Form
from trialrig.stimulus.drawing import button
from trialrig.stimulus.pictures import MUTED, Box, Picture, Place, Text

_CARD, _MARK = "#1d2025", "#56b4e9"
_TOP, _HEIGHT, _WIDTH = 0.135, 0.47, 1.1
# Longer lists, such as ages, are laid out as a grid.
_MAX_IN_A_COLUMN, _GRID_COLUMNS = 12, 10


class _Page(NamedTuple):
    question: Picture
    labels: list[Picture]
    card: Picture
    mark: Picture
    centres: list[tuple[float, float]]


def _page(question: str, options: list[str]) -> _Page:
    columns = 1 if len(options) <= _MAX_IN_A_COLUMN else _GRID_COLUMNS
    pitch_x, pitch_y = _WIDTH / columns, min(0.11, _HEIGHT / -(-len(options) // columns))
    width, height = pitch_x - 0.01, pitch_y * 0.86
    return _Page(
        Picture(Text(question, y=0.23, size=0.04, bold=True, width=1.2, max_height=0.16)),
        [
            Picture(Text(option, size=0.03, width=width - 0.012, max_height=height * 0.96))
            for option in options
        ],
        Picture(Box(width, height, fill=_CARD, rounding=0.012)),
        Picture(Box(width, height, fill="#1f4560", line=_MARK, line_width=0.004, rounding=0.012)),
        [
            ((index % columns + 0.5) * pitch_x - _WIDTH / 2, _TOP - (index // columns + 0.5) * pitch_y)
            for index in range(len(options))
        ],
    )


class ItemScreens:
    """Keep `pictures` on the drawing, so that they are built before the session starts."""

    def __init__(self, form: Form, with_checks: bool = False) -> None:
        self.pictures: list[object] = []
        if not form.worded:
            return
        texts, words = form.texts, form.words
        self._items = {number: _page(text, form.options(number)) for number, text in words.items.items()}
        self._checks = [
            _page(texts.attention_check.replace("{answer}", option), form.check_options())
            for option in (form.check_options() if with_checks else [])
        ]
        self._frame = Picture(Text(words.instructions, y=0.4, size=0.026, colour=MUTED, max_height=0.15))
        self._hints = [
            Picture(Text(text, size=0.028, colour=MUTED, width=0.52, max_height=0.07))
            for text in (texts.choose_with_two_buttons, texts.choose_with_four_buttons)
        ]
        self._confirm = button(texts.confirm, 0.46)
        self._bar = [Picture(Box(_WIDTH, 0.006, x=_WIDTH / 2, fill=colour)) for colour in (_CARD, MUTED)]
        self.pictures += [self._items, self._checks, self._frame, self._hints, self._confirm, self._bar]

    def item(
        self, marked: int | None, four_buttons: bool, done: float, number: int = 0, check: int | None = None
    ) -> list[Place]:
        page = self._items[number] if check is None else self._checks[check]
        places = [Place(self._frame), Place(page.question), Place(self._hints[four_buttons], -0.29, -0.4)]
        for position, (label, (x, y)) in enumerate(zip(page.labels, page.centres, strict=True)):
            card = page.mark if position == marked else page.card
            places += [Place(card, x, y, response=f"answer_{position + 1}"), Place(label, x, y)]
        places.append(Place(self._bar[0], -_WIDTH / 2, -0.47))
        if done:
            places.append(Place(self._bar[1], -_WIDTH / 2, -0.47, scale_x=done))
        return places if marked is None else [*places, Place(self._confirm, 0.315, -0.4, response="right")]
