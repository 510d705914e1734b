"""Paths, files, text, config and options: what every other folder builds on."""
