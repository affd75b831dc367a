"""Words that the operator reads out, such as an induction or a debrief."""
