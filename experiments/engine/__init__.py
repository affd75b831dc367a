"""Carries out a session. The display, the devices and the responder are handed in."""
