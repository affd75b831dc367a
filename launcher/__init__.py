"""The command line and the Python calls behind it: wiring only."""
