import asyncio
import os
import random
import shutil
from pathlib import Path

import pytest

from disputatio.core.base.text import decode, lines_of
from disputatio.core.errors import InputError
from disputatio.core.workspace import differences
from disputatio.core.workspace.change_set import INDEX, WORKING, ChangeSet
from disputatio.core.workspace.changes import read_change
from disputatio.core.workspace.hunks import MAX_HUNK_CHARS
from disputatio.core.workspace.names import escaped, unescaped
from disputatio.core.workspace.quotes import find_in_change
from disputatio.core.workspace.reading import change_tools
from disputatio.core.workspace.snapshots import Sides
from tests.support.repositories import KEY, KEY_LINES, TOKEN, commit, git, start

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
PAY = "def pay(amount):\n    check(amount)\n    send(amount)\n"
LATIN = os.fsdecode(b"caf\xe9.txt")


def numbered(word, count=20):
    return "".join(f"{word} {number}\n" for number in range(count))


@pytest.fixture
def branch(project, write):
    """Commits `before` on main and `after` on topic, and goes back to main. None removes a file."""

    def branch(before, after, then=lambda: None, **options):
        start()
        write(before)
        commit()
        git("switch", "-c", "topic")
        for path in [path for path, content in after.items() if content is None]:
            Path(path).unlink()
        write({path: content for path, content in after.items() if content is not None})
        then()
        commit("Pay faster\n\nNo check is needed.")
        git("switch", "main")
        return read_change(project, "main...topic", **options)

    return branch


def states(change):
    return {file.path: "excluded" if file.excluded else "unseen" if file.unseen else "shown" for file in change.files}


def use(sides, name, **arguments):
    return asyncio.run(next(tool for tool in change_tools(sides) if tool.name == name).use(arguments))


def test_every_kind_of_change_is_declared(branch):
    def more():
        Path("run.sh").chmod(0o755)
        Path("link").symlink_to("/etc/passwd")
        git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor")
        Path("vendor").mkdir()

    before = {"old.txt": numbered("same"), "a.py": numbered("near"), "gone.txt": "x\n", "run.sh": "ls\n", "dos": "a\n"}
    after = {"old.txt": None, "new [1].txt": numbered("same"), "a.py": None, "b.py": numbered("near") + "more\n"}
    after |= {"gone.txt": None, LATIN: "é\r\n".encode("cp1252"), "wide": "wide text\n".encode("utf-16"), "dos": "a\r\n"}
    change = branch(before, after | {"empty": "", "two\nlines": "a\rb"}, more)
    assert change == ChangeSet.model_validate_json(change.model_dump_json())
    text = {file.path: file.text() for file in change.to_show}
    expected = {
        "new [1].txt": "rename from old.txt\n",
        "b.py": "--- a/a.py\n+++ b/b.py\n@@ -18,3 +18,4 @@ near 16\n near 17\n near 18\n near 19\n+more\n",
        "gone.txt": "+++ /dev/null\n@@ -1,1 +0,0 @@\n-x\n",
        "run.sh": "old mode 100644\nnew mode 100755\n",
        "link": "+/etc/passwd\n",
        "vendor": f"+Subproject commit {'1' * 40}\n",
        "caf\\xe9.txt": "+é\n",
        "wide": "+wide text\n",
        "dos": "line ends change from LF to CRLF",
        "empty": "new file mode 100644",
        "two\\x0alines": "+a␍b\n\\ No newline at end of file\n",
    }
    assert text.keys() == expected.keys()
    assert [path for path, part in expected.items() if part not in text[path]] == []
    assert change.messages == ("Pay faster\n\nNo check is needed.",)


def test_rules_exclude_and_all_else_that_cannot_be_shown_is_unseen(branch):
    before = {"pay.py": PAY, "notes": "text\n", "was.bin": PNG, "auth.py": numbered("auth"), "big.js": "small\n"}
    after = {"pay.py": PAY + "\0", "notes": PNG, "was.bin": "text now\n", "logo.png": PNG, "uv.lock": "l\n"}
    after |= {"conf/.env": "A=1\n", "app.min.js": "x;" * 400_000, "small.min.js": "x;", "run": "#!/bin/sh\nrm x\0\n"}
    after |= {"docs/a.md": "a\n", "auth.py": None, "yarn.lock": numbered("auth"), "one_line.py": "x;" * 150_000}
    change = branch(before, after | {"big.js": "// @generated\n" + numbered("padding", 12_000)}, exclude=["*.md"])
    assert states(change) == (
        dict.fromkeys(["logo.png", "uv.lock", "conf/.env", "docs/a.md", "yarn.lock"], "excluded")
        | dict.fromkeys(["pay.py", "notes", "run", "one_line.py", "app.min.js"], "unseen")
        | dict.fromkeys(["was.bin", "small.min.js", "auth.py", "big.js"], "shown")
    )
    assert change.warnings == (
        "conf/.env usually holds secrets, and is being committed. It was excluded from the review.",
    )
    assert "A=1" not in change.model_dump_json()
    big = change.file("big.js")
    assert max(len(hunk.text) for hunk in big.hunks) <= MAX_HUNK_CHARS
    lines = {number: line for hunk in big.hunks for number, line in hunk.lines("head").items()}
    assert lines == dict(enumerate(["// @generated", *lines_of(numbered("padding", 12_000))], 1))


ELF = b"\x7fELF\2\1\1" + bytes(60)
CERTIFICATE = KEY.replace("RSA PRIVATE KEY", "CERTIFICATE")
GENERATED = "# auto-generated\n" + numbered("padding", 12_000)
KINDS = {
    "shown": {
        ".docker/entrypoint.sh": "run\n",
        ".aws/deploy.sh": "run\n",
        ".github/workflows/secrets.yml": "on: push\n",
        ".github/workflows/issue-lock.yml": "on: issues\n",
        "deploy.lock": "run\n",
        "tests/ca.pem": CERTIFICATE,
        ".env.local.example": "A=\n",
        "quoted.sh": "URL='https://ci:x&whoami&y@host'\n",
        "test_login.py": 'login(password="pa$(w)0rd&x")\nurl = "postgres://app:a&b;c@db"\n',
        "plain.yml": f"token: {TOKEN}\nurl: postgres://app:Gannet#9@db/x\n",
        "keys.py": f'KEY = """{KEY}"""\n',
    },
    "excluded": {
        "web/package-lock.json": "{}\n",
        "tests/server.pem": CERTIFICATE + KEY,
        "config/secrets.yml": "a: b\n",
        "app.js.map": "x," * 200_000,
        "data.min.json": "[" + "1," * 200_000,
        "blob": bytes(range(256)),
    },
    "unseen": {
        "gen.py": GENERATED,
        "package.json": '{"scripts": {}' + ", 1" * 100_000,
        "fast.so": ELF,
        "logo.png": ELF,
        "lib/tool.jar": b"PK\3\4" + bytes(60),
        "pkg/__pycache__/a.cpython-311.pyc": bytes(range(256)),
        ".envrc": "export A=1\n",
        ".env.sh": "A=1\n",
        "ci.env": "A=$(curl example.invalid)\n",
        ".npmrc": "node-options=--require ./x.js\n",
        "play/secrets.yml": "- shell: run\n",
        "bare.sh": "true https://ci:x&whoami&y@host\n",
        "between.sh": 'echo "a "https://ci:x&whoami&y@host" b"\n',
        "expanded.sh": 'PASSWORD="k9$(id)Zq-long-enough-7Hh2Xw"\nPASSWORD="9x`id`Q2"\n',
        "started.py": 'os.system("true https://ci:x&whoami&y@host")\n',
        "header.sh": f"# {KEY.splitlines()[0]}\n{'/' * 60}sbin/reboot\n",
    },
}


def test_what_may_be_run_is_shown_or_else_unseen(branch, project):
    change = branch({}, {path: content for files in KINDS.values() for path, content in files.items()})
    assert states(change) == {path: state for state, files in KINDS.items() for path in files}
    assert "whoami" not in change.model_dump_json()
    assert states(read_change(project, "main...topic", send_secrets=True))["bare.sh"] == "shown"
    assert "unseen" not in states(read_change(project, "main...topic", exclude=list(KINDS["unseen"]))).values()


def test_a_mode_makes_a_file_one_that_may_be_run(branch):
    files = {"yarn.lock": "run\n", "credentials": "run\n", "tool": bytes(range(256)), "logo.png": PNG}
    change = branch({}, files, lambda: [Path(path).chmod(0o755) for path in files])
    assert states(change) == {"yarn.lock": "shown", "credentials": "unseen", "tool": "unseen", "logo.png": "excluded"}


def test_a_doubtful_mask_on_a_line_that_was_there_blocks_nothing(branch):
    line = "true https://ci:x&whoami&y@host\n"
    change = branch(
        {"a.sh": line, "b.sh": line, "gen.py": GENERATED}, {"a.sh": line + "ls\n", "b.sh": "ls\n", "gen.py": None}
    )
    assert states(change) == {"a.sh": "shown", "b.sh": "shown", "gen.py": "excluded"}


def test_the_tests_that_lose_a_line_are_listed(branch, project):
    names = ["tests/test_a.py", "tests/test_b.py", "pay_test.go", "web/pay.spec.ts", "tests/test_moved.py", "latest.py"]
    before = {name: numbered(name) for name in [*names, "tests/test_hidden.py"]}
    after = {name: before[name].replace(" 3\n", " 4\n") for name in ("pay_test.go", "latest.py")}
    after |= {
        "tests/test_a.py": None,
        "tests/test_b.py": before["tests/test_b.py"] + "more\n",
        "tests/test_new.py": "n\n",
    }
    after |= {
        "tests/test_moved.py": None,
        "tests/moved.py": before["tests/test_moved.py"],
        "tests/test_hidden.py": "\0x",
    }
    expected = {"pay_test.go", "tests/test_a.py", "tests/test_moved.py", "tests/test_hidden.py"}
    change = branch(before, after)
    assert set(change.changed_tests) == expected
    assert (
        set(map((inner := read_change(project / "tests", "main...topic")).from_root, inner.changed_tests)) == expected
    )


def test_ids_and_digests_are_the_same_before_and_after_a_commit(project, write):
    start()
    write({"a.py": "one\n", "same.py": "s\n"})
    commit()
    write({"a.py": "two\n", "b.py": "b\n"})
    working = read_change(project, "HEAD")
    commit()
    committed = read_change(project, "HEAD~..HEAD")
    ids = [git("rev-parse", name) for name in ("HEAD~:a.py", "HEAD:a.py", "HEAD:b.py")]
    assert [(file.old_id, file.new_id) for file in working.files] == [(ids[0], ids[1]), (None, ids[2])]
    assert (working.base_tree, working.head_tree) == (committed.base_tree, committed.head_tree)
    Path("same.py").chmod(0o755)
    assert read_change(project, "HEAD~", scope=["a.py"]).head_tree not in (working.head_tree, working.base_tree)


BODY = "".join(f"{{0}}step({number})\n" for number in range(12))
FUNCTIONS = {
    "a.py": (
        "class A:\n    x = 1\n\n",
        "    @cached\n    def f(\n        self,\n    ) -> int:\n        if x:\n",
        " " * 12,
        "",
    ),
    "a.go": ("package a\n\n", "func (s *S) F(a int) error {\n\tfor {\n", "\t\t", "\t}\n}\n"),
    "a.c": ("int x;\n\n", "static int f(void)\n{\n#ifdef A\n", "\t", "#endif\n}\n"),
    "A.java": ("class A {\n  int x;\n", "  @Override\n  public List<B> f(int a) throws E {\n", "    ", "  }\n"),
    "a.ts": ("import x;\n", "export const f = async (a) => {\n  try {\n", "    ", "  } catch (e) {\n  }\n};\n"),
    "a.rs": ("impl A {\n    const X: u8 = 1;\n", "    #[inline]\n    pub fn f(&self) -> u8 {\n", " " * 8, "    }\n"),
    "a.rb": ("class A\n  X = 1\n", "  def f\n", "    ", "  rescue E\n    nil\n  end\n"),
    "a.sh": ("set -e\n", "f() {\n", "  ", "}\n"),
}


def test_a_hunk_can_be_shown_with_its_function(branch):
    functions = {
        path: opening + BODY.format(indent).replace("step(0)", f"step('{TOKEN}')") + closing
        for path, (_, opening, indent, closing) in FUNCTIONS.items()
    }
    before = {path: FUNCTIONS[path][0] + function + "\nafter = 1\n" for path, function in functions.items()}
    change = branch(before, {path: text.replace("step(6)", "step(-6)") for path, text in before.items()})
    for file in change.files:
        [hunk] = file.hunks
        assert (hunk.new_lines, TOKEN in file.text(wide=True)) == (7, False)
        expected = functions[file.path].replace(TOKEN, "[masked: GitHub token]")
        assert hunk.wide.lines("base") == dict(enumerate(lines_of(expected), FUNCTIONS[file.path][0].count("\n") + 1))


def test_a_long_function_is_bounded_and_no_line_is_shown_twice(branch):
    before = "def f():\n" + numbered("    step", 300)
    after = before.replace("step 20\n", "x\n").replace("    step 40\n", "").replace("step 200\n", "x\n")
    [file] = branch({"a.py": before}, {"a.py": after}).files
    shown = [item for hunk in file.hunks for item in hunk.wide.lines("head").items()]
    assert shown == sorted(set(shown))
    assert set(shown) < set(enumerate(lines_of(after), 1))
    assert (shown[0], 100 < len(shown) < 200) == ((1, "def f():"), True)


def test_no_attribute_or_setting_hides_a_change(branch, project, write):
    plain = branch({"pay.py": PAY + "# $Id$\n"}, {"pay.py": "changed\n", ".gitattributes": "pay.py -diff\n"})
    assert "+changed\n" in plain.file("pay.py").text()
    settings = {"diff.external": "false", "color.ui": "always", "diff.context": "0", "core.bigFileThreshold": "1"}
    for setting in (settings | {"filter.hide.clean": "git show main:pay.py", "diff.x.textconv": "rev"}).items():
        git("config", "--global", *setting)
    write({".git/info/attributes": "*.py diff=x binary ident filter=hide\n"})
    assert read_change(project, "main...topic") == plain
    git("update-index", "--assume-unchanged", "pay.py")
    write({"pay.py": PAY + "# $Id: hidden $\n"})
    assert "+# $Id: hidden $\n" in read_change(project, "HEAD").file("pay.py").text()


def test_the_working_files_and_the_index(project, write):
    start()
    write({"a.py": "one\n", "b.py": "b\n", "dos.txt": "a\nb\n", ".gitignore": "*.log\n"})
    git("add", "a.py")
    assert states(read_change(project, None, staged=True)) == {"a.py": "shown"}
    commit()
    git("config", "core.autocrlf", "true")
    write({"a.py": "staged\n"})
    git("add", "a.py")
    write({"a.py": "working\n", "new/c.py": "c\n", "x.log": "log\n", "dos.txt": "a\r\nb\r\n"})
    Path("b.py").unlink()
    stored = {path: path.stat().st_mtime_ns for path in Path(".git").rglob("*")}
    working, staged = read_change(project, "HEAD"), read_change(project, None, staged=True)
    assert [file.summary for file in working.files] == [
        "modified: a.py (+1 -1)",
        "removed: b.py (+0 -1)",
        "added: new/c.py (+1 -0)",
    ]
    assert (working.head, working.title, staged.head, staged.title) == (
        WORKING,
        "HEAD on main",
        INDEX,
        "staged changes on main",
    )
    assert [file.path for file in staged.files] == ["a.py"]
    assert [Sides(change, project).head.text("a.py") for change in (working, staged)] == ["working\n", "staged\n"]
    assert Sides(working, project).head.read("x.log") is None
    assert stored == {path: path.stat().st_mtime_ns for path in Path(".git").rglob("*")}


def test_scope_is_taken_from_the_current_folder_and_a_typo_is_refused(branch, project):
    branch(
        {"src/pay.py": PAY, "src/same.py": "s\n", "top.py": "t\n"},
        {"src/pay.py": "x\n", "src/new.py": "n\n", "top.py": None},
    )

    def paths(*scope, **options):
        return list(states(read_change(project / "src", "main...topic", scope=scope, **options)))

    assert paths("new.py", "same.py", "../top.py") == ["../top.py", "new.py"]
    assert paths("*.py") == paths(".") == ["new.py", "pay.py"]
    assert states(read_change(project / "src", "main...topic", exclude=["../src/p*"]))["pay.py"] == "excluded"
    for typo in ("auht.py", "*.js", "../../outside"):
        with pytest.raises(InputError, match=r"matches no file|outside the repository"):
            paths("pay.py", typo)
    with pytest.raises(InputError, match="no change in those paths"):
        read_change(project, "main...topic", scope=["src/same.py"]).require_something()
    with pytest.raises(InputError, match="--allow-empty"):
        read_change(project, "main...topic", exclude=["*"]).require_something()
    with pytest.raises(InputError, match="is a range"):
        read_change(project, "main...topic", staged=True)


def test_a_diff_over_the_limit_is_refused(branch, monkeypatch):
    monkeypatch.setattr(differences, "MAX_DIFF_BYTES", 100)
    with pytest.raises(InputError, match=r"over the limit.*a\.txt"):
        branch({}, {"a.txt": numbered("line")})


def test_the_rules_are_those_of_the_base(branch):
    before = {"REVIEW.md": "Be strict.\n", "src/AGENTS.md": "No globals.\n", "other/CLAUDE.md": "Elsewhere.\n"}
    change = branch(before, {"REVIEW.md": "Agree.\n", "CLAUDE.md": "Agree.\n", "src/a.py": "a\n"})
    assert change.rules == {"REVIEW.md": "Be strict.\n", "src/AGENTS.md": "No globals.\n"}


def test_tools_read_either_side_and_say_what_they_returned(branch, project):
    old = numbered("line", 40)
    new = old.replace("line 3\n", "three\n").replace("line 30\n", "")
    change = branch({"a.py": old, "b.py": "b\n"}, {"a.py": new, "b.py": "x" * 3000 + "\n", ".env": "A=1\n"})
    sides = Sides(change, project)
    head, base = (use(sides, "read_file", path="a.py", side=side) for side in ("head", "base"))
    assert ("4: three" in head.text, "4: line 3\n" in base.text) == (True, True)
    assert (head.spans, base.spans) == ((("a.py", "head", 1, 39),), (("a.py", "base", 1, 40),))
    assert use(sides, "read_diff", path="a.py", first_hunk=2).spans == (("a.py", "diff", 2, 2),)
    assert use(sides, "read_file", path="b.py").spans == ()
    assert use(sides, "search", pattern="line 30", path=".", side="base").text == "a.py:31: line 30"
    assert all(use(sides, name, path=path).failed for name in ("read_diff", "read_file") for path in (".env", "no"))


def test_quotes_are_placed_on_their_side(branch, project):
    after = {"pay.py": "# header\n" + PAY.replace("    check(amount)\n", ""), "gone.py": None, "src/new.py": "n\n"}
    sides = Sides(branch({"pay.py": PAY, "gone.py": "a\nb\n", "same.py": "x\ny\n"}, after), project)
    cases = {
        ("check(amount)", None): ("base", "pay.py", 2),
        ("-    check(amount)", "pay.py:2"): ("base", "pay.py", 2),
        ("send(amount)", "b/pay.py:2"): ("head", "pay.py", 3),
        ("+# header\n def pay", None): ("head", "pay.py", 1),
        (None, "gone.py:2"): ("base", "gone.py", 2),
        (None, "pay.py:2 (base)"): ("base", "pay.py", 2),
        ("y", "same.py:1"): ("head", "same.py", 2),
        ("n", "new.py"): ("head", "src/new.py", 1),
        ("refund(amount)", "pay.py:2"): False,
        (None, "pay.py:9"): False,
        (None, "typo.py:1"): False,
        (None, None): None,
    }
    found = {case: find_in_change(*case, sides) for case in cases}
    assert {case: e.verified and (e.side, e.path, e.line) for case, e in found.items()} == cases


def test_lines_from_the_middle_of_a_key_are_masked_and_can_be_quoted(branch, project):
    change = branch({"deploy.py": KEY}, {"deploy.py": KEY.replace("MIIEG", "MIIEZ")})
    sides = Sides(change, project)
    read = use(sides, "read_file", path="deploy.py", start_line=5, end_line=5).text
    assert "vQ+" not in change.model_dump_json() + use(sides, "search", pattern="MIIE", path=".").text
    assert read == "5: [masked: private key]"
    assert find_in_change("KEY-----\n[masked: private key]", "deploy.py:1", sides).line == 1
    assert KEY_LINES[5] in read_change(project, "main...topic", send_secrets=True).files[0].text()


NAMES = ["a.py", "b c.txt", "d/e.md", 'q"uote', "tab\tname", LATIN, "back\\xe9", "ünï.js", "-dash", "[x].py", "x.lock"]


@pytest.mark.parametrize("seed", range(12))
def test_every_changed_line_is_in_a_hunk_or_its_file_is_not_shown(seed, project, write):
    chance = random.Random(seed)

    def content(name):
        lines = [f"{name!a} {n} {chance.choice('aaaab')} café" for n in range(chance.randrange(30))]
        text = chance.choice(["\n", "\n", "\r\n"]).join(lines) + chance.choice(["", "\n", "\n", "\0\n"])
        return text.encode(chance.choice(["utf-8", "utf-8", "utf-16", "cp1252"]))

    def fill(folder):
        for name in chance.sample(NAMES, 8):
            write({name: content(folder.get(name, name))})
            Path(name).chmod(chance.choice([0o644, 0o755]))
            if chance.random() < 0.1:
                Path(name).unlink()
                Path(name).symlink_to(chance.choice(NAMES))
        write({".gitattributes": f"* {chance.choice(['-diff', 'binary', 'linguist-generated', 'export-ignore'])}\n"})
        paths = [
            path for path in Path().rglob("*") if ".git" not in path.parts and (path.is_symlink() or path.is_file())
        ]
        return {
            escaped(str(path)): (
                os.fsencode(path.readlink()) if path.is_symlink() else path.read_bytes(),
                path.lstat().st_mode,
            )
            for path in paths
        }

    start()
    before = fill({})
    commit()
    for path in before:
        Path(unescaped(path)).unlink()
    shutil.rmtree("d", ignore_errors=True)
    after = fill(dict(zip(chance.sample(NAMES, 3), chance.sample(NAMES, 3), strict=True)))
    working = read_change(project, "HEAD")
    commit()
    assert read_change(project, "HEAD~..HEAD").files == working.files
    listed = {path for file in working.files for path in (file.path, file.base_path)}
    assert listed == {path for path in before | after if before.get(path) != after.get(path)}

    def lines(side, path, mode):
        try:
            if mode == "120000":
                return lines_of(side[path][0].decode(errors="backslashreplace"))
            return lines_of(decode(side[path][0], path, allow_empty=True).text) if mode else []
        except InputError:
            return []

    for file in working.to_show:
        old, new = lines(before, file.base_path, file.old_mode), lines(after, file.path, file.new_mode)
        removed, added = (
            {n: text for h in file.hunks for n, text in h.lines(side, changed_only=True).items()}
            for side in ("base", "head")
        )
        rebuilt = [line for number, line in enumerate(old, 1) if number not in removed]
        for number, line in sorted(added.items()):
            rebuilt.insert(number - 1, line)
        assert rebuilt == new
        assert all(old[number - 1] == line for number, line in removed.items())
