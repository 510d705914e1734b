import pytest

from tests.support.workers import work_in_process


@pytest.fixture(autouse=True)
def quick_workers(monkeypatch):
    work_in_process(monkeypatch)
