import json
import random
import string
import textwrap
import time
from pathlib import Path

import pytest

from disputatio.core.base.tools import ToolResult
from disputatio.core.engine.calls.outgoing import SecretFilter
from disputatio.core.engine.calls.prompts import fenced
from disputatio.core.runs.crash import log_crash
from disputatio.core.workspace.changes import read_change
from disputatio.core.workspace.secrets import masked
from disputatio.core.workspace.snapshots import Sides
from tests.core.workspace.test_changes import use
from tests.support.repositories import BEGIN, END, KEY, KEY_LINES, TOKEN, commit, start

MASK = "[masked: private key]"
LINES = KEY.splitlines()


@pytest.mark.parametrize(
    "text",
    [
        KEY,
        KEY.replace("\n", "\r\n"),
        KEY.replace("\n", " "),
        KEY.replace("\n", ""),
        KEY.replace(END, ""),
        f"{BEGIN}\n...\n@@ -9,4 +9,4 @@\n" + textwrap.indent("\n".join(LINES[-3:]), " "),
        BEGIN + " [cut]\n" + json.dumps(KEY)[100:].partition("\\n")[2],
        json.dumps({"private_key": KEY}),
        json.dumps(json.dumps(KEY)),
        KEY.replace("KEY-----\n", "KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00FF\n\n", 1),
        *(textwrap.indent(KEY, mark) for mark in ("    ", "# ", "// ", "+", "-", "> ")),
        "".join(f"{number}: {line}\n" for number, line in enumerate(LINES, 1)),
        "".join(f'    b"{line}\\n" +\n' for line in LINES),
        "".join(f'key += "{line}\\n";\n' for line in LINES),
    ],
)
def test_a_key_is_masked_however_it_is_written(text):
    safe = masked(text)
    assert [line for line in KEY_LINES if line.rstrip("=") in safe] == []
    assert (safe.count("\n"), BEGIN in safe, masked(safe)) == (text.count("\n"), True, safe)


@pytest.mark.parametrize(
    "code",
    [
        "os.system('rm -rf /')",
        "reboot",
        "/usr/local/bin/wipe",
        "deleteEverythingOnTheDisk()",
        "x = 1\ny = 2",
        'run("wipe")',
    ],
)
def test_a_false_header_hides_no_code(code):
    assert masked(f"# {BEGIN}\n{code}\n# {END}\n") == f"# {BEGIN}\n{code}\n# {END}\n"
    assert (
        masked(f"# {BEGIN}\n# {KEY_LINES[0]}\n{code}\npass\n# {END}") == f"# {BEGIN}\n# {MASK}\n{code}\npass\n# {END}"
    )


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("", TOKEN, ""),
        ("+", "github" + "_pat_" + "a1" * 41, ""),
        ("id=", "AKIA" + "IOSFODNN7EXAMPLE", ";"),
        ("AWS_SECRET_ACCESS_KEY = '", "a/B+" * 10, "'"),
        ('"', "sk-" + "ant-api03-" + "aB_-" * 20, '"'),
        ("Bearer ", "sk-" + "proj-" + "aB1" * 20, "\n"),
        ("", "xox" + "b-1234567890-abcdefghij", " "),
        ("", "sk" + "_live_" + "a1" * 12, ""),
        ("?key=", "AI" + "za" + "aB_-1" * 7, "&a"),
        ("", "glp" + "at-" + "a1" * 10, ""),
        ("", ".".join(["ey" + "JhbGciOiJIUzI1NiJ9", "ey" + "JzdWIiOiIxIn0", "a1" * 16]), ""),
        ("postgres://app:", "s3cr3t!pw", "@db.example.invalid/app"),
    ],
)
def test_only_a_tokens_own_characters_are_masked(before, secret, after):
    safe = masked(before + secret + after)
    assert safe.startswith(f"{before}[masked: ")
    assert safe.partition("]")[2] == after


PLACES = """
postgres://app:§@db/x
redis://:§@db:6379
https://jo@example.invalid:§@host/path?a=b@c
https://host/login?user=jo&password=§&next=/
"/v1?api_key=§"
password = "§"
    self.db_passwd = b'§'
SECRET_KEY = "§"
const clientSecret: string = '§';
password: str | None = "§"
{"password": "§", "user": "jo"}
"{\\"password\\": \\"§\\"}"
connect(host, password="§")
if password == "§":
:password => '§'
apiKey := "§"
os.environ["DB_PASSWORD"] = "§"
os.getenv("DB_PASSWORD", "§")
define('DB_PASSWORD', '§');
user.setPassword("§");
ALTER ROLE app PASSWORD '§';
<password>§</password>
export PGPASSWORD=§
  - MYSQL_PWD=§
  password: §
password = §
spring.datasource.password=§
Server=db;Password=§;Database=app
mysql --password=§ app
login --token § --quiet
curl -s -u jo:§ https://host
Authorization: Bearer §
{"Authorization": "Basic §"}
auth_token = "§"
""".strip().splitlines()
PLACES += ["- name: DB_PASSWORD\n  value: §"]
ORDINARY = """
password = request.form["password"]
--- PASS: TestDouble2X (0.00s)
PASS: test-v2.sh
password = get_password(user)
self.password = password
def login(user, password: str, token: Token2 = None, secret=None):
connect(password=args.password, token=token2, api_key=API_KEY)
PASSWORD = os.environ["DB_PASSWORD"]
PASSWORD_FIELD = "password1"
RESET_PASSWORD = "reset_password"
password = ""
password = "<your password>"
password = "changeme"
password = "********"
password = "${DB_PASSWORD}"
password = f"{prefix}-{suffix}"
password: "{{ vault_db_password }}"
password: ${{ secrets.DB_PASSWORD }}
password: "Enter your password"
password: "Mot de passe"
password: string;
    password: CharField
    password: Buffer
    password: userInput
    password: typed,
    password = typed
        password=typed
user, password = parts
self.password = value
password = new_password2
PGPASSWORD=$DB_PASS psql
PASSWORD="$(cat /run/secrets/db)"
PASSWORD=/run/secrets/db
SECRET_KEY = "your-secret-key-here"
secret = "AWS_SECRET_ACCESS_KEY"
secretName: tls-cert-2024
token = "NAME"
eos_token = "</s>"
token_url = "https://example.invalid/oauth2/token"
max_tokens = 100000000
private_key: Ed25519PrivateKey
url = "/login?password=" + quote(password) + "&a=1"
url = f"postgres://{user}:{password}@{host}/db?password={password}"
url = "postgres://%s:%s@%s" % parts
image: docker://alpine:3.19.1@sha256:0123
headers = {"Authorization": f"Bearer {token}"}
Authorization: Bearer $TOKEN
Authorization: Bearer YOUR_ACCESS_TOKEN
Use Bearer authentication, or Basic authorization.
fields = ("password", "address1")
bypass = "always1"
""".strip().splitlines()


@pytest.mark.parametrize("place", PLACES)
def test_a_password_is_known_by_what_stands_before_it(place):
    safe = masked(place.replace("§", "Gannet9xQ2"))
    assert safe in [place.replace("§", f"[masked: {kind}]") for kind in ("password", "credential")]


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        *(("postgres://app:§@db/x", secret) for secret in ("Gannet#9", "a/b+c9==", "p@ss:w0rd", "gannet", "a$b?c!")),
        *(('password = "§"', secret) for secret in ("hunter2", "gannet", "123456", "MyPassword1!", "blue gannet pie")),
        ("SECRET_KEY = '§'", "django-insecure-#k$(x_2v)&8=w!q%z^0@t+m*r-9e$ab7c(d"),
        ("POSTGRES_PASSWORD: §", "gannet"),
        *(("  password: §", secret) for secret in ("hunter2", "gannet", "GannetFeather", "blue-gannet-pie")),
        ("db:\r\n  - password: § # for staging\r\n", "gannet"),
        ("[db]\npassword = §\n", "gannet"),
        ("spring.datasource.password=§", "gannet"),
        ("client --password §", "gannet"),
        ("client_secret: §", "gannetfeather"),
        ("/in?password=§", "gannet"),
        ("STRIPE_KEY=§", "0f3a9c1b7e5d2f4a8c6b"),
    ],
)
def test_a_password_may_have_any_form(place, secret):
    assert masked(place.replace("§", secret)).replace("credential]", "password]") == place.replace(
        "§", "[masked: password]"
    )


def test_names_templates_and_placeholders_stay():
    assert [line for line in ORDINARY if masked(line) != line] == []


def test_the_values_of_the_users_own_credentials_are_masked(monkeypatch):
    secrets = {"ANTHROPIC_API_KEY": "of no known form", "PGPASSWORD": "plum-gannet-pie", "GH_PAT": "first line\nsecond"}
    others = {"SHORT_TOKEN": "eleven-long", "KEY_FILE": "/etc/app/the.file", "KEYBOARD": "united-kingdom"}
    text = " | ".join((secrets | others).values())
    assert masked(text) == text
    for name, value in (secrets | others | {"ODD_KEY": "masked: credential"}).items():
        monkeypatch.setenv(name, value)
    mask = "[masked: credential]"
    assert masked(text) == " | ".join([mask, mask, f"{mask}\n{mask}", *others.values()])


def test_a_crash_log_is_masked():
    said = log_crash(ValueError(f"bad {TOKEN}"))
    log = Path(said.rpartition(" at ")[2]).read_text()
    assert (TOKEN in said + log, "bad [masked: GitHub token]" in log) == (False, True)


def test_masking_keeps_the_lines_and_is_done_after_once():
    chance = random.Random(0)
    pieces = [
        *(place.replace("§", "Gannet9xQ2") for place in PLACES),
        *ORDINARY,
        *LINES,
        TOKEN,
        MASK,
        "AKIA" + "A" * 16,
    ]
    for _ in range(1500):
        cuts = (piece[chance.choice([0, 0, 5]) : chance.choice([None, None, -3])] for piece in chance.sample(pieces, 6))
        text = "".join(piece + chance.choice(["", "", " ", "\n", "\r\n"]) for piece in cuts)
        safe = masked(text)
        assert (masked(safe), safe.count("\n")) == (safe, text.count("\n"))


@pytest.mark.parametrize("seed", range(4))
def test_a_planted_secret_is_in_no_hunk_and_no_tools_result(seed, project, write, monkeypatch):
    chance, planted = random.Random(seed), []

    def secret():
        planted.append("".join(chance.choices(string.ascii_letters + string.digits, k=32)) + "9xQ2")
        monkeypatch.setenv("OWN_API_KEY", planted[0])
        key = KEY.replace(KEY_LINES[5], planted[-1] + "A" * 28)
        forms = [chance.choice(PLACES), chance.choice(PLACES), "call('ghp" + "_§')", key, f"see {planted[0]}"]
        return chance.choice(forms).replace("§", planted[-1])

    def changed(lines, additions):
        lines = [line for line in lines if chance.random() < 0.9]
        for line in additions:
            lines.insert(chance.randrange(len(lines) + 1), line)
        return lines

    def save(files):
        write({path: "def f():\n" + textwrap.indent("\n".join(lines), "    ") + "\n" for path, lines in files.items()})

    start()
    before = {path: changed(chance.sample(ORDINARY, 20), [secret(), secret()]) for path in ("a.py", "b.sh", "c.yml")}
    save(before)
    commit()
    after = {path: changed(lines, [secret(), *chance.sample(ORDINARY, 3)]) for path, lines in before.items()}
    save(after)
    write({chance.choice([".env~", ".dev.vars", "terraform.tfstate.backup"]): planted[1]})
    if seed % 2:
        commit(secret())
    change = read_change(project, "HEAD~..HEAD" if seed % 2 else "HEAD")
    sides, sent = Sides(change, project), change.model_dump_json()
    for side in ("head", "base"):
        sent += use(sides, "search", pattern="9xQ2|masked", path=".", side=side).text
        for file in change.files:
            sent += use(sides, "read_file", path=file.path, side=side, start_line=chance.randrange(9)).text
            sent += use(sides, "read_diff", path=file.path).text
    assert [secret for secret in planted if secret in sent] == []
    for path, lines in after.items():
        shown = SecretFilter(lambda warning: None).text(change.file(path).text(), "the diff")
        assert [line for line in set(lines) - set(before[path]) if line in ORDINARY and line not in shown] == []


def test_ordinary_text_is_left_alone():
    text = (
        "task-force-for-the-review-of-long-hyphenated-names sk-fading-circle-with-a-very-long-class-name\n"
        f"postgres://user:${{PASSWORD}}@db redis://:password@db http://localhost:8080/a@b {'0123abcd' * 8}\n"
        f"aws_secret_access_key = settings.aws_secret\n{KEY.replace('RSA PRIVATE KEY', 'CERTIFICATE')}"
    )
    assert masked(text) == text


@pytest.mark.parametrize(
    "piece",
    [
        *(BEGIN, END, f"{KEY_LINES[0]}\n{END}", BEGIN + "\n" + " " * 100, "eyJ", "://a:", "sk-", "aws_secret"),
        *("password=", "password='", 'password=\\"', "password:", "?token=a", "pass", "--token ", "Bearer ", "curl "),
        *("://a:bbbb@", "PASSWORD=a9$x;", "token=`"),
    ],
)
def test_no_text_makes_it_slow(piece):
    start = time.process_time()
    masked(piece * (100_000 // len(piece)))
    assert time.process_time() - start < 2


@pytest.mark.parametrize("place", ['password = "§"', "token: §", "Bearer §", "?key=§"])
def test_no_long_value_makes_it_slow(place):
    start = time.process_time()
    for piece in ("a", "aB", "Ab1", "{", "a.", "$(", "<", "%(", "a_", "[a", "-", "1", "/a", "a;"):
        masked(place.replace("§", "x" + piece * 20_000 + "!"))
    assert time.process_time() - start < 2


def test_the_door_names_the_file_and_can_be_opened():
    warnings = []
    files = f"File: a.py\n{fenced('file', 'ok')}File: deploy.py\n{fenced('file', KEY)}"
    sections = {"subject": files + f"diff --git a/b c.py b/b c.py\n+{masked(TOKEN)}\n", "recalled_claims": TOKEN}
    hits = ToolResult(f"a.py:1: ok\nb.py:2: {TOKEN}", "searched", ("a.py", "b.py"))
    door = SecretFilter(warnings.append)
    sent = "".join([*door.sections(sections).values(), door.result(hits).text])
    assert (TOKEN in sent, KEY_LINES[0] in sent) == (False, False)
    places = [warning.removeprefix("A secret in ").partition(" (")[0] for warning in warnings]
    assert places == ["deploy.py", "b c.py", "the recalled claims", "b.py"]
    assert SecretFilter(warnings.append, send_secrets=True).sections(sections) == sections
    assert len(warnings) == 4
