"""Turns a learner into compiled code, and fits it to many people at once."""
