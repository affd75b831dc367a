"""Where Trialrig keeps files on this computer."""

import os
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    """Holds sessions until they are copied into their study. It must be on a local disk."""
    return Path(os.environ.get("TRIALRIG_DATA") or platformdirs.user_data_path("trialrig", appauthor=False))


def cache_folder() -> Path:
    """Holds compiled models. It can be deleted at any time."""
    return Path(os.environ.get("TRIALRIG_CACHE") or platformdirs.user_cache_path("trialrig", appauthor=False))
