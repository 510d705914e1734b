"""A run on disk: its events, how they are stored, and how they are replayed."""
