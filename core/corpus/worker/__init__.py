"""What runs in the worker process: loading a corpus, and measuring it. Only here is DuckDB imported."""
