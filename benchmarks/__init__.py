"""Speed and memory, each measured beside its reference. Run `python -m benchmarks [NAME...]`."""
