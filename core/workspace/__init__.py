"""The user's files and repository: what a role may read, and whether a quote or a record still holds."""
