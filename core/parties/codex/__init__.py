"""The user's own Codex CLI."""
