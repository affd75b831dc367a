"""`python -m trialrig.launcher` is the `trialrig` command."""

from trialrig.launcher.cli import main

if __name__ == "__main__":
    main()
