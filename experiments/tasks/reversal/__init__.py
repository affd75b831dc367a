"""Probabilistic reversal learning (Luo et al. 2023)."""
