"""The rules of strong inference. Whoever names the causes does not design the tests."""

from functools import partial
from itertools import count

from disputatio.core.base.plain import one_line
from disputatio.core.base.stored import Stored
from disputatio.core.corpus.measures import LANGUAGES
from disputatio.core.engine.blocks import Bullets, Outcome, Pairs, Quote
from disputatio.core.engine.calls.replies import Reply
from disputatio.core.engine.calls.schema import one_of
from disputatio.core.engine.flow import Flow, Plan, RunRequest
from disputatio.core.engine.material import named_files, required_text
from disputatio.core.engine.moderator import STOP, Choice, Question
from disputatio.core.engine.roles import CORPUS_INPUT_LIMIT, MEASURING, RECALLED, Role
from disputatio.core.engine.run import Run
from disputatio.core.measuring.by_hand import by_hand
from disputatio.core.measuring.hand_back import FAILED, HAND_BACKS, HandBack, measure_one
from disputatio.core.measuring.measurer import Measurer
from disputatio.core.measuring.replies import AnyMeasure, Condition, Taken
from disputatio.core.measuring.sources import DataOptions, Sources, upgrade_of
from disputatio.core.methods.infer import prompt_sections, report
from disputatio.core.methods.infer.board import Board, Hypothesis
from disputatio.core.methods.infer.replies import Design, Review, Rival, Rivals, check_design, check_rivals
from disputatio.core.review.proofs.settings import sandbox_of
from disputatio.core.sandbox.project import Sandbox
from disputatio.core.sandbox.settings import SandboxSettings

_CASE = ("problem", "files", "corpus")
_STATE = ("hypotheses", "log")
_PRINTED = 1_500  # characters of a command's output

HYPOTHESES = Role(
    "hypotheses", "b", Rivals, (*_CASE, RECALLED, *_STATE), stable=4, tools=MEASURING, input_limit=CORPUS_INPUT_LIMIT
)
EXPERIMENT = Role(
    "experiment",
    "a",
    Design,
    (*_CASE, *_STATE, "registered_test", FAILED),
    stable=3,
    tools=MEASURING,
    input_limit=CORPUS_INPUT_LIMIT,
)
REVIEW = Role("review", "b", Review, (*_CASE, *_STATE), stable=3, tools=MEASURING, input_limit=CORPUS_INPUT_LIMIT)

_ALL_ELIMINATED = Question(
    text="Every hypothesis has been eliminated. Is there anything that the parties should know before new ones?",
    options=(
        Choice(key="continue", label="Go on"),
        Choice(key="context", label="Add context", needs="text", prompt="what you know"),
        STOP,
    ),
)


class Options(DataOptions):
    max_rounds: int


class Inputs(Stored):
    problem: str
    files: str
    sources: Sources
    sandbox: SandboxSettings | None = None


async def infer(run: Run, inputs: Inputs) -> Outcome:
    sandbox = run.cleanup.enter_context(Sandbox(inputs.sandbox)) if inputs.sandbox else None
    if sandbox:
        await sandbox.require()
    search = _Search(
        run, inputs, Measurer(run, inputs.sources, shell=partial(_in_sandbox, sandbox) if sandbox else None)
    )
    board = search.board
    search.publish()
    for number in count(1):
        async with run.round(number, pause=False):
            await search.measurer.refresh()
            if not board.standing:
                await search.propose(number)
            await search.experiment(number)
            if board.survivor:
                await search.review(number, board.survivor)
            if board.finding or board.only_deferred_remain or await run.at_cap(number):
                break
            if not board.standing:
                await search.take_context()
    return report.outcome_of(inputs.problem, board)


async def _in_sandbox(sandbox: Sandbox, measure: AnyMeasure) -> Taken:
    number, ran = await sandbox.measure(measure.code)
    printed = ran.output[-_PRINTED:].strip()
    if number is None:
        return Taken(measure=measure, error=f"The command gave no number: {ran.problem}.\n{printed}".strip())
    return Taken(measure=measure, value=number, printed=printed if "\n" in printed else "")


class _Search:
    """No role sees an aggregate, since what the theorist and the reviewer write goes to the experimenter."""

    def __init__(self, run: Run, inputs: Inputs, measurer: Measurer) -> None:
        self.board = Board()
        self.measurer = measurer
        self._run = run
        self._inputs = inputs

    @property
    def _sections(self) -> dict[str, str]:
        case = {"problem": self._inputs.problem, "files": self._inputs.files, "corpus": self.measurer.outline}
        return case | prompt_sections.standing(self.board)

    def publish(self) -> None:
        report.publish(self._run, self._inputs.problem, self.board)

    async def propose(self, number: int) -> None:
        async with self._run.phase("hypotheses", "Hypotheses"):
            reply = await self._run.ask(
                HYPOTHESES, self._sections, suffix=f"r{number}", check=check_rivals, tools=self.measurer.row_tools
            )
            self._admit(reply.hypotheses)
            self.publish()

    async def experiment(self, number: int) -> None:
        """The first design is the registered one: a measure that is handed back cannot move the expectations."""
        designs: list[Design] = []

        async def ask(back: HandBack) -> Design:
            kept = prompt_sections.registered(designs[0].text, self._expected(designs[0])) if designs else ""
            designs.append(await self._design(number, {"registered_test": kept, **back.sections}))
            if len(designs) == 1:
                self._register(designs[0])
            return designs[-1]

        async with self._run.phase("experiment", "Experiment"):
            if self.measurer.can_measure:
                _, taken = await measure_one(
                    self.measurer, "experiment", ask, lambda reply: reply.measure, lambda reply: reply.exact
                )
            else:
                await ask(HandBack())
                taken = None
            text, expected = designs[0].text, self._expected(designs[0])
            if taken is None:
                terms = Quote(text=text), Bullets(items=prompt_sections.terms(expected))
                taken = await by_hand(self._run, "experiment", "This experiment needs a person to run it.", terms)
            report.enter_result(self._run, self.board, self.board.record(number, text, expected, taken))
            self.publish()

    async def review(self, number: int, survivor: Hypothesis) -> None:
        async with self._run.phase("review", "Review"):
            reply = await self._run.ask(
                REVIEW, self._sections, suffix=f"r{number}", facts={"id": survivor.id}, tools=self.measurer.row_tools
            )
            self.board.review(number, survivor, reply)
            move = "upheld" if reply.upheld else "doubted"
            report.enter(self._run, self.board, survivor, "b", move, reply.reason, flag=move)
            self._admit([] if reply.upheld else reply.rivals)
            self.publish()

    async def take_context(self) -> None:
        answer = await self._run.consult(
            "context", _ALL_ELIMINATED, default="continue", modes=("interactive", "deadlock"), if_present=True
        )
        if answer.key == "context":
            self._run.note(answer.text, "moderator")

    async def _design(self, number: int, more: dict[str, str]) -> Design:
        standing = [hypothesis.id for hypothesis in self.board.standing]
        shell, census = self._inputs.sandbox is not None, self.measurer.may_be_a_census or not self.measurer.sources
        return await self._run.ask(
            EXPERIMENT,
            self._sections | more,
            suffix=f"r{number}",
            facts={"ids": standing, "shell": shell},
            hints={
                "expectations": {"x-tiny": {"maxItems": 1}},  # a grammar cannot forbid naming an id twice
                "expectations.id": one_of(standing),
                "measure.language": {"enum": [*LANGUAGES, "shell"] if shell else list(LANGUAGES)},
            },
            check=lambda reply: check_design(reply, self.board.hypotheses, census=census),
            tools=self.measurer.row_tools,
        )

    def _expected(self, design: Design) -> dict[str, Condition]:
        return self.board.at_stake({expectation.id: expectation.holds_if for expectation in design.expectations})

    def _register(self, design: Design) -> None:
        for id, condition in self._expected(design).items():
            terms = f"{design.text} ({id} holds if {condition})"
            report.enter(self._run, self.board, self.board.hypotheses[id], "a", "put to a test", terms, flag="testing")

    def _admit(self, rivals: list[Rival]) -> None:
        for hypothesis in self.board.add(rivals):
            grounds = [Pairs(items=items)] if (items := prompt_sections.grounds(hypothesis)) else []
            report.enter(self._run, self.board, hypothesis, "b", "proposed", blocks=grounds)


def plan(request: RunRequest) -> Plan[Inputs]:
    problem = required_text(request, "problem", "Checkout has been slow since Tuesday")
    material, options = named_files(request), request.options(Options)
    # Notes that quote a log would be counted with it, so beside a corpus only files too large to show are measured.
    sources = options.sources(options.corpus, request.cwd, with_files=not options.corpus or bool(material.outline))
    sandbox = sandbox_of(request, paths=[])
    no_data = []
    if sandbox and not options.file:
        no_data.append("The parties see only what --corpus and --file name. Name the code that commands should run.")
    elif not sources:
        no_data.append("With no --corpus or --file, every experiment is one that you must run yourself.")
    rounds = options.max_rounds
    calls: dict[Role[Reply], int] = {HYPOTHESES: rounds, EXPERIMENT: rounds * (1 + HAND_BACKS), REVIEW: rounds}
    return Plan(
        one_line(problem, 80),
        Inputs(problem=problem, files=material.section, sources=sources, sandbox=sandbox),
        calls,
        {"problem": problem, "files": material.section},
        reads=sources.patterns,
        warnings=[*material.warnings, *no_data],
        sandbox=sandbox,
    )


FLOW = Flow(
    Inputs,
    plan,
    infer,
    roles=(HYPOTHESES, EXPERIMENT, REVIEW),
    opposed=(("hypotheses", "experiment"), ("experiment", "review")),
    upgrade=upgrade_of,
)
