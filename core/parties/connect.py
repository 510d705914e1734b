"""The adapter for a party."""

from disputatio.core.parties.protocol import Party, PartySpec
from disputatio.core.parties.table import provider_of


def connect(spec: PartySpec) -> Party:
    """Does no I/O and imports no SDK: that is left to `prepare`."""
    return provider_of(spec).connect(spec)
