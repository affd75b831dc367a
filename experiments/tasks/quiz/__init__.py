"""Questions that check whether the instructions were understood."""
