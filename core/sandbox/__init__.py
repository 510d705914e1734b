"""Runs a command that nobody trusts on a copy of the project, and never in any other way."""
