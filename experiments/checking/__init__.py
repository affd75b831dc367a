"""The rig check: tries a room's ports, markers, display and buttons before a participant's session."""
