"""The two kinds of failure that are told to the user in one message, with no traceback."""

import difflib
from collections.abc import Iterable


class InputError(Exception):
    """Something the user gave cannot be used. The command line exits with 2."""


class SessionError(Exception):
    """A session could not go on for a reason outside its input. The command line exits with 1."""


def unknown(what: str, given: str, allowed: Iterable[str]) -> str:
    """Word a wrong name: what arrived, the nearest valid name, and all that are allowed."""
    names = list(allowed)
    by_lower_case = {name.lower(): name for name in names}
    nearest = difflib.get_close_matches(given.lower(), by_lower_case, n=1)
    hint = f" Did you mean '{by_lower_case[nearest[0]]}'?" if nearest else ""
    return f"unknown {what} '{given}'.{hint} Allowed: {', '.join(names) or 'none'}."
