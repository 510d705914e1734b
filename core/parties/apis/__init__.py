"""One adapter for each HTTP API. What differs between the servers of one API is data in their providers."""
