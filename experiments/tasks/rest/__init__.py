"""A timed rest or wait."""
