"""`claims` and its subcommands."""
