"""Styled text, free of widgets."""
