"""Threat-bias word classification (Hopkins 2021, after White et al. 2016)."""
