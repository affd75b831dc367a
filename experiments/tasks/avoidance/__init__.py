"""Avoidance after early bad experiences (Hopkins 2021)."""
