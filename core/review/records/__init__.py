"""A binding debate: its manifest, the record that it leaves, and how `verify` checks that record."""
