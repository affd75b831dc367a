"""Questionnaires, answered on the screen or entered from paper."""
