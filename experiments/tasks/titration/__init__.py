"""Finds the current that a participant rates as the working level."""
