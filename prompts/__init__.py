"""One Markdown template a role, by method."""
