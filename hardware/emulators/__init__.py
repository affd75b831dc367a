"""Byte-level stand-ins for serial devices, which the real drivers talk to."""
