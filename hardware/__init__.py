"""Devices, their emulators, and the recorder process that owns their ports."""
