"""A titration has only the screens that every task with shocks has."""

from trialrig.experiments.shocks.drawing import ShockDrawing


class TitrationDrawing(ShockDrawing):
    pass
