"""Everything that decides. It never prints and never imports the console."""
