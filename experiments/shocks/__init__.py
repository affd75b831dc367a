"""Shocks as a task and an operator meet them: actions, dialogues, titration and the printable record."""
