"""Readers, models, fitting and reports. Nothing here needs a display or a port."""
