"""A whole number that changes, put together from digits that were built beforehand."""

from trialrig.stimulus.pictures import WHITE, Picture, Place, Text

# Of the font's size. All its digits are equally wide.
_DIGIT_WIDTH = 0.7


class Counter:
    """Shows numbers up to `largest`, and as far below zero, ending at `right`. Keep `digits` on the drawing."""

    def __init__(self, largest: int, right: float, y: float, size: float = 0.04, colour: str = WHITE) -> None:
        # Each position has pictures of its own, so that none is moved within a frame.
        self.digits = [
            {
                sign: Place(
                    Picture(
                        Text(shown, right - (position + 0.5) * _DIGIT_WIDTH * size, y, size, colour, True)
                    )
                )
                for sign, shown in zip("0123456789-", "0123456789\N{MINUS SIGN}", strict=True)
            }
            for position in range(len(str(largest)) + 1)
        ]

    def places(self, number: int) -> list[Place]:
        return [self.digits[position][sign] for position, sign in enumerate(reversed(str(number)))]
