"""Files whose text is not simply their bytes: PDF, Word, notebooks, and text that holds encoded data."""
