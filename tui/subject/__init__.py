"""The document or the change under review, with the dispute on its lines."""
