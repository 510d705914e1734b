import pytest

from disputatio.core.workspace.files import Workspace
from disputatio.core.workspace.names import excluded_by

FILES = ["app/[id]/page.tsx", "app/d/page.tsx", "app/i/page.tsx"]


@pytest.mark.parametrize("pattern", ["app/[id]/*", "app/[id]", "app/[id]/", "./app/[id]/*.tsx"])
def test_a_path_that_exists_means_itself(project, write, pattern):
    write(dict.fromkeys(FILES, "x"))
    assert Workspace(["app"], project, [pattern]).files() == FILES[1:]
    assert Workspace([pattern], project).files() == FILES[:1]


def test_other_brackets_are_a_choice_of_letters(project, write):
    write(dict.fromkeys(FILES, "x"))
    assert Workspace(["app"], project, ["app/[di]/*"]).files() == FILES[:1]


@pytest.mark.parametrize("pattern", ["app/[id]/*", "*/[id]/*", "[id]"])
def test_a_name_with_brackets_is_excluded_where_it_is_not_on_disk(pattern):
    assert excluded_by([pattern], str)(FILES[0])
