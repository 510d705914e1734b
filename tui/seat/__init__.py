"""The screen on which a person who holds a seat gives a reply."""
