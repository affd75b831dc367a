"""Fits everyone at once, with people drawn about the means of their groups and conditions."""
