"""Measures that need no model. Each module is named for its task."""
