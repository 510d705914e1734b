"""What a lift is about, as stored with the run."""

from disputatio.core.base.options import ENCODING
from disputatio.core.base.stored import Stored
from disputatio.core.engine.flow import RunRequest
from disputatio.core.engine.material import Material, named_files, required_text
from disputatio.core.engine.roles import INPUT_LIMIT
from disputatio.core.measuring.options import CORPUS
from disputatio.core.measuring.sources import DataOptions, Sources


class Problem(Stored):
    question: str
    material: Material  # shown whole, since the solvers have no tools
    texts: dict[str, str]  # the part of it that is in no file
    sources: Sources
    data_options: DataOptions  # as given, for a method that the moderator switches to

    @property
    def sections(self) -> dict[str, str]:
        return {"question": self.question, "files": self.material.section}


def problem_of(request: RunRequest) -> Problem:
    data = DataOptions.model_validate({option.name: request.values[option.name] for option in (*CORPUS, ENCODING)})
    return Problem(
        question=required_text(request, "question", "Should we build our own billing, or buy it?"),
        material=named_files(request, whole=INPUT_LIMIT),
        texts=dict(request.texts),
        sources=request.options(DataOptions).sources(data.corpus, request.cwd, with_files=True),
        data_options=data,
    )
