import pytest

from disputatio.core.claims import Register


@pytest.fixture
def register():
    return Register()


@pytest.fixture
def clash(register):
    """Add C1 (port 80, in prod) and C2 (port 8080, in dev), and give their record, X1."""

    def add(confidence=0.5, **fields):
        register.add("Port is 80", topic="port", value="80", context="prod", confidence=confidence, **fields)
        return register.add("Port is 8080", topic="Port ", value="8080", context="dev", **fields).contradictions[0]

    return add
