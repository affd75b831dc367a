"""The Wheel of Misfortune (Hopkins 2021, chapter 3)."""
