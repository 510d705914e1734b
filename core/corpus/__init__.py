"""The data that measures run on."""
