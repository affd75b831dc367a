"""The 24 Bayesian and 12 associative models of the Wheel of Misfortune (Hopkins 2021, chapter 3)."""

from trialrig.analysis.models.wheel.family import Wheel

FAMILY = Wheel()
