import pytest

from tests.support.workers import work_once


@pytest.fixture(autouse=True)
def quick_workers(monkeypatch):
    work_once(monkeypatch)
