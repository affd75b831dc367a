"""The guard, its ledger, and the stimulators that only it may write to."""
