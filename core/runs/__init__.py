"""Starting, resuming and forking runs: what every front end calls."""
