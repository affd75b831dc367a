"""The session engine, its journal, the BIDS study folder and the tasks."""
