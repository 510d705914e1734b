"""The engine: events, the journal, replay, and the Run that methods talk to."""
