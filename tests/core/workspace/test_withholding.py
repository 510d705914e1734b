from pathlib import Path

import pytest

from disputatio.core.workspace.changes import read_change
from disputatio.core.workspace.files import Workspace
from disputatio.core.workspace.pinned import PinnedWorkspace
from disputatio.core.workspace.snapshots import Sides
from disputatio.core.workspace.withholding import ENCRYPTED, SECRET, has_secret_name, withheld
from tests.core.workspace.test_changes import CERTIFICATE, states, use
from tests.support.repositories import KEY, commit, git, start

CLEAR = "db: in the clear\n"
DECLARATIONS = {
    "git-crypt": {".gitattributes": "prod.yml filter=git-crypt diff=git-crypt\n"},
    "transcrypt": {"conf/.gitattributes": "*.yml filter=crypt diff=crypt merge=crypt\n"},
    "macro": {".gitattributes": "[attr]hush diff=sopsdiffer\nconf/prod.* hush\n"},
    "sops": {".sops.yaml": "creation_rules:\n  - path_regex: conf/prod\\.yml$\n    age: age1\n"},
    "git-secret": {"conf/prod.yml.secret": "ciphertext\n"},
}


def test_the_names_of_secret_files():
    secret = """.env~ .env-prod .env_local .env.bak ..env.swp #.env# .dev.vars .dev.vars.staging prod.env.old
        terraform.tfstate.backup terraform.tfstate.1700000000.backup prod.tfvars.json .npmrc.orig id_rsa.bak
        .docker/config.json .aws/credentials .kube/prod.yaml config/secrets.yml server.key~ service-account.json"""
    others = """.env.example .env.local.sample example.env .environment env.py id_rsa.pub secrets.py keys.md
        .docker/nginx.conf .docker/Dockerfile .aws/deploy.sh .github/workflows/secrets.yml roles/a/tasks/secrets.yml"""
    assert [name for name in f"{secret} {others}".split() if has_secret_name(f"app/{name}")] == secret.split()


def test_an_untracked_secret_file_is_left_out_and_named(project, write):
    start()
    commit()
    names = [".dev.vars", ".env-prod", ".envrc", ".env~", "terraform.tfstate.backup"]
    write(dict.fromkeys(names, CLEAR) | {"a.py": "a\n", "__pycache__/a.pyc": bytes(range(256))})
    change = read_change(project, "HEAD")
    assert states(change) == dict.fromkeys([*names, "__pycache__/a.pyc"], "excluded") | {"a.py": "shown"}
    assert change.warnings == tuple(f"{name} {SECRET}, so it was left out of the review." for name in names)


def everything_sent(project, *change, **options):
    change = read_change(project, *change, **options)
    sides = Sides(change, project)
    uses = [
        use(sides, name, path=path, side=side, pattern="clear")
        for name, path in (("read_file", "conf/prod.yml"), ("read_diff", "conf/prod.yml"), ("search", "."))
        for side in ("head", "base")
    ]
    return states(change).get("conf/prod.yml"), "clear" in change.model_dump_json() + "".join(u.text for u in uses)


@pytest.mark.parametrize("declaration", DECLARATIONS.values(), ids=DECLARATIONS)
def test_what_is_declared_encrypted_is_withheld_everywhere(project, write, declaration):
    start()
    write({"conf/prod.yml": CLEAR, "conf/other.txt": "o\n"})
    commit()
    write(declaration | {"conf/prod.yml": CLEAR + "one\n"})
    assert everything_sent(project, "HEAD") == ("unseen", False)
    commit()
    assert everything_sent(project, "HEAD~..HEAD") == ("unseen", False)
    write({"conf/prod.yml": CLEAR + "two\n"})
    git("add", "-A")
    assert everything_sent(project, "HEAD") == everything_sent(project, None, staged=True) == ("excluded", False)
    for folder in (Workspace(["conf"], project), PinnedWorkspace(["conf"], project, git("rev-parse", "HEAD"))):
        assert (folder.read("conf/prod.yml"), folder.read("conf/other.txt")) == (None, "o\n")
        assert folder.skipped["conf/prod.yml"] == ENCRYPTED
    for path in declaration:
        Path(path).unlink()
    commit()
    assert everything_sent(project, "HEAD~..HEAD") == ("excluded", False)


@pytest.mark.parametrize(
    "ciphertext", ["$ANSIBLE_VAULT;1.1;AES256\n", f"sops:\n  mac: ENC[AES256_GCM,data:{'a' * 99}\n"]
)
def test_a_file_that_was_decrypted_in_place_is_withheld(project, write, ciphertext):
    start()
    write({"conf/prod.yml": ciphertext, "ci.yml": "a\n", ".sops.yaml": "creation_rules:\n- path_regex: '.*\\.yml'\n"})
    commit()
    write({"conf/prod.yml": CLEAR, "ci.yml": "b\n"})
    assert everything_sent(project, "HEAD") == ("excluded", False)
    assert Workspace(["."], project).files() == [".sops.yaml", "ci.yml"]


def test_an_encrypted_script_is_unseen(project, write):
    start()
    write({".gitattributes": "private/** filter=git-crypt\n*.bin filter=lfs diff=lfs\n*.png diff=image\n"})
    commit()
    write({"private/conftest.py": "run()\n", "private/notes.txt": CLEAR, "a.bin": "text\n", "a.png": "text\n"})
    commit()
    shown = {"a.bin": "shown", "a.png": "shown"}
    assert states(read_change(project, "HEAD~..HEAD")) == shown | {
        "private/conftest.py": "unseen",
        "private/notes.txt": "excluded",
    }
    assert PinnedWorkspace(["."], project, git("rev-parse", "HEAD")).withheld_code() == ["private/conftest.py"]


def test_any_file_on_disk_can_be_asked_about(project, write):
    start()
    write(
        {"../.env": "A=1\n", "ca.pem": CERTIFICATE, "both.pem": CERTIFICATE + KEY, "raw.key": "abc", "prod.yml": CLEAR}
    )
    write({".git/info/attributes": "prod.yml filter=git-crypt\n", "a.txt": "a"})
    Path("notes.txt").symlink_to("../.env")
    names = ["../.env", "notes.txt", "both.pem", "raw.key", "prod.yml", "ca.pem", "a.txt", "absent"]
    found = withheld(project / name for name in names)
    assert [found.get(project / name) for name in names] == [*[SECRET] * 4, ENCRYPTED, None, None, None]
    assert Workspace(["."], project).files() == ["a.txt", "ca.pem"]
