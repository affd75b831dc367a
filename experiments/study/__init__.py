"""The study folder: a BIDS dataset with the journals under `sourcedata/`."""
