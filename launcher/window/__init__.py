"""The experimenter's window. It only shows and calls what the command line calls."""
