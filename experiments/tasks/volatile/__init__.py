"""Volatile reward learning (Hein 2021)."""
