"""What code found: decoded text, files read, quotes checked, measures run."""
