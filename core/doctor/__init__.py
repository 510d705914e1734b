"""Whether the parties answer, and can do what a run will ask of them."""
