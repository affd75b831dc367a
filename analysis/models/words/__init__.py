"""Signal detection and the full diffusion model, for the words task and any other speeded two-way choice."""

from trialrig.analysis.models.words.family import Words

FAMILY = Words()
