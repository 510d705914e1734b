"""A 95% interval for any measure, found by running it again on seeded samples of the corpus."""
