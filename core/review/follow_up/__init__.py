"""What a review takes from those before it: their findings, what they saw, and what the user dismissed."""
