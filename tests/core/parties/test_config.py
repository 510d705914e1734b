import subprocess
import sys
import tomllib

import pytest

from disputatio.core.base import places
from disputatio.core.base.config import load_config
from disputatio.core.base.config_file import config_path, is_on, preference
from disputatio.core.errors import InputError
from disputatio.core.parties.default_seats import keep_seats

SEATS = {"a": "ollama:x", "b": 'chat:"é"@http://localhost/v1'}


@pytest.fixture(autouse=True)
def folder():
    places.make_private(places.config_dir())


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_saving_changes_only_the_seats(encoding, end):
    top, table = '# café\ntheme = "light"\n', '\n[parties.a]\nkind = "ollama" # mine\nmodel = "m"\n'
    config_path().write_text(f'a = "x"\n  b="y" # old\n{top}{table}', encoding, newline=end)
    keep_seats({"preset": "local"})
    assert config_path().read_bytes() == f'{top}preset = "local"\n{table}'.replace("\n", end).encode(encoding)


@pytest.mark.parametrize("text", ["", '"a" = "x"', 'language = """\na = 1\n"""', "[claims]\nhigh = 0.5", "bell = true"])
def test_saving_keeps_every_other_value(text):
    config_path().write_text(text)
    keep_seats(SEATS)
    assert tomllib.loads(config_path().read_text("utf-8")) == tomllib.loads(text) | SEATS


def test_a_new_config_is_private_and_a_broken_one_is_left_alone():
    keep_seats(SEATS)
    assert config_path().stat().st_mode & 0o777 == 0o600
    config_path().write_text("a = ")
    with pytest.raises(InputError, match="not valid TOML"):
        keep_seats(SEATS)
    assert config_path().read_text() == "a = "
    assert preference("theme", "dark") == "dark"


def test_a_preference_is_read_as_the_engine_reads_it(monkeypatch):
    config_path().write_text('theme = "café"\nbell = true', "cp1252")
    assert (preference("theme", "dark"), is_on("bell")) == (load_config().theme, load_config().bell) == ("café", True)
    monkeypatch.setenv("DISPUTATIO_BELL", "off")
    assert is_on("bell") is load_config().bell is False


def test_the_reader_is_light_enough_for_the_first_frame():
    code = (
        "import sys, disputatio.core.base.config_file; sys.exit('pydantic' in sys.modules or 'tomlkit' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
