import pytest

from disputatio.core.parties.connect import connect
from tests.support.server import APIS
from tests.support.server_calls import spec_of


@pytest.fixture
async def seat():
    """Connects to the party of a name, and closes it after the test."""
    parties = []

    def connected(name, **changes):
        parties.append(connect(spec_of(name, **changes)))
        return parties[-1]

    yield connected
    for party in parties:
        await party.aclose()


@pytest.fixture(params=APIS)
def api(request):
    return request.param


@pytest.fixture
def party(seat, server, api):
    """A party of each API in turn, on the stand-in server."""
    return seat(server.party(api))
