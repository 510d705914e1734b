"""The home screen, and the form from which a run starts."""
