"""Tells the participant and the operator what the session has earned."""
