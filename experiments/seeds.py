"""Independent random streams from a session's one stored seed."""

import secrets
import zlib

import numpy as np


def new_seed() -> int:
    return secrets.randbelow(2**31)


def stream(seed: int, *names: str | int) -> np.random.Generator:
    """A generator that depends on the seed and these names alone, so one step never disturbs another."""
    return np.random.default_rng([seed, *(zlib.crc32(str(name).encode()) for name in names)])
