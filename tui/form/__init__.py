"""The form from which a run starts, made from its options."""
