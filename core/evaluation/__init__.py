"""Measuring what a verdict is worth: debates on pairs of subjects, one of each with a known flaw."""
