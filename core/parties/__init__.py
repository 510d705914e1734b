"""One adapter a provider, behind the protocol in `protocol`."""
