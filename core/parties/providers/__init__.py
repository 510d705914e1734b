"""The built-in providers. Each is a class here and a line in `table.py`."""
