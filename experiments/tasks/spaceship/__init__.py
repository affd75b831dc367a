"""Aversive learning in a spaceship game (Wise & Dolan 2020; Hopkins 2021)."""
