"""Turns other programs' logs into one clean table of trials."""
