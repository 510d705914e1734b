"""Pull requests on GitHub: reading one for a review, and posting a review on it."""
