"""Chair a structured disagreement between language models."""
