"""What the methods that measure share. A model says what to look at; what was found is stated by code."""
