"""Widgets that draw views and know no method by name."""
