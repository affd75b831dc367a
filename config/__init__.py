"""Validated protocol and rig files, and the ones that ship."""
