"""Pages of text, read at the participant's own pace."""
