"""What the participant sees and hears. Only `window`, `keys` and `sound` load PsychoPy."""
