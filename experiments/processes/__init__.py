"""The three processes of a live or rehearsed session: operator, recorder and presentation."""
