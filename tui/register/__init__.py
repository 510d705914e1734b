"""The screen of the register."""
