import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from disputatio.core.review.replies import Edit
from disputatio.core.review.subject.draft import Draft

TEXT = st.text("ab\n\x0c\u2028", max_size=12)


@given(TEXT, st.text("ab\n", max_size=3), TEXT)
def test_an_edit_applies_only_where_its_old_text_occurs_once(text, old, new):
    draft = Draft({"a.md": text}, single=True)
    once = bool(old) and sum(text.startswith(old, index) for index in range(len(text))) == 1
    assert (draft.apply(Edit(path="anything", old=old, new=new)) is None) == once
    assert draft.current["a.md"] == (text.replace(old, new) if once else text)


def test_among_several_files_an_edit_must_name_one_of_them():
    draft = Draft({"a.md": "x", "b.md": "x"}, single=False)
    assert "not part of the subject" in draft.apply(Edit(path="../c.md", old="x", new="y"))
    assert draft.apply(Edit(path="./b.md", old="x", new="y")) is None
    assert draft.changed == {"b.md": "y"}


@settings(max_examples=20)
@given(TEXT, TEXT, TEXT)
def test_git_can_apply_the_diff(project, head, new, tail):
    draft = Draft({"a b.md": f"{head}X{tail}"}, single=True)
    draft.apply(Edit(old="X", new=new))
    (project / "a b.md").write_bytes(draft.original["a b.md"].encode())
    subprocess.run(["git", "apply", "-"], input=draft.diff.encode(), check=True, capture_output=True)
    assert (project / "a b.md").read_bytes() == draft.current["a b.md"].encode()
