"""A corpus within a run. What it gives is journalled, so the files are loaded only for a step that is still to do."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from disputatio.core.base.plain import one_line
from disputatio.core.base.stored import Stored
from disputatio.core.base.tools import Tool
from disputatio.core.corpus import dialect
from disputatio.core.corpus.account import Account, some
from disputatio.core.corpus.intervals.sampling import AUTO, CENSUS, ROWS, read_sampling
from disputatio.core.corpus.measures import check_examples, corpus_tools, run_measure, run_table
from disputatio.core.corpus.snapshot import Corpus, Part, load_corpus
from disputatio.core.engine.blocks import CHART_ROWS, Block, Bullets, Chart, Paragraph
from disputatio.core.engine.calls.schema import Hints
from disputatio.core.engine.run import Run
from disputatio.core.errors import InputError
from disputatio.core.measuring.blocks import missing_warnings
from disputatio.core.measuring.profile_blocks import profile_blocks
from disputatio.core.measuring.replies import AnyMeasure, Drawing, Taken
from disputatio.core.measuring.sources import Sources, check_sampling
from disputatio.core.report.chart_data import chart_of

_ORDER = 80  # in the report, after the ledger
AT_ONCE = min(os.cpu_count() or 1, 4)  # more would spend a measure's time limit on waiting for a core
_TRIAL_MEASURES = 8
_HINTS = 20
_NO_SHELL = "No command is run without --prove. Give sql or python, or leave the test to a person."


class _Loaded(Stored):
    account: Account | None = None  # None when it is as before
    problem: str = ""  # why changed files could not be loaded
    is_half: bool = False


class Drawn(Stored):
    chart: Chart | None = None
    error: str = ""


@dataclass(frozen=True)
class Terms:
    """How a measure is to be taken."""

    exact: bool = False
    bare: bool = False  # only its number is wanted
    tests: int = 1  # the number of measures that could each refute the same claim


async def take(part: Part, sources: Sources, measure: AnyMeasure, terms: Terms) -> Taken:
    sampling = "" if terms.bare else sources.sampling
    result = await run_measure(
        *(part, measure.language, measure.code, sources.timeout),
        model=measure.model,
        sampling=sampling,
        counts=sources.counts,
        exact=terms.exact,
        tests=terms.tests,
    )
    own = {"measure": measure, "exact": terms.exact and not terms.bare, "beyond_the_seal": result.total}
    return Taken.model_validate(vars(result) | own)


class Measurer:
    def __init__(
        self, run: Run, sources: Sources, shell: Callable[[AnyMeasure], Awaitable[Taken]] | None = None
    ) -> None:
        self.sources = sources
        self.account = Account()
        secrets = run.settings.send_secrets
        tools = partial(corpus_tools, self._snapshot, sources.timeout, counts=sources.counts, send_secrets=secrets)
        self.tools: tuple[Tool, ...] = tools() if sources else ()
        self.row_tools = self.tools and tools(rows_only=True)  # for a role that has yet to register its conditions
        self._shell = shell
        self._run = run
        self._corpus: Corpus | None = None
        self._part: Part | None = None  # of it, that roles may see
        self._reloads: list[str] = []
        self._loading = asyncio.Lock()
        self._workers = asyncio.Semaphore(AT_ONCE)

    @property
    def outline(self) -> str:
        return "\n\n".join(filter(None, [self.account.outline(), self.sampling_words]))

    @property
    def can_measure(self) -> bool:
        return bool(self.sources or self._shell)

    @property
    def may_be_a_census(self) -> bool:
        """Whether a measure may get no interval although it is not exact."""
        tables, sampling = self.account.tables, self.sources.sampling
        logs = {path for table in tables for path in table.structure.sampled}
        has_sources = any(table.is_text and not logs.issuperset(table.paths) for table in tables)
        return sampling == CENSUS or (has_sources and sampling != ROWS)

    @property
    def sampling_words(self) -> str:
        if not self.sources:
            return ""
        sampling = read_sampling(self.sources.sampling)
        if sampling.kind != AUTO:
            return f"Sampling: {sampling} ({sampling.meaning})."
        if all(table.is_text and not table.structure.sampled for table in self.account.tables):
            return "Sampling: census (these files are all that there is)."
        if not (found := self.account.sampling_hints()):
            found = ["The rows of a table are taken as an independent sample (rows)."]
        found += ["Other text is all that there is (census)."] if self.may_be_a_census else []
        return " ".join(["Sampling: code finds it for each measure.", *found[:_HINTS]])

    async def refresh(self) -> list[str]:
        """Load the files, or load them again if they have changed, and return those that did.

        Call it before the first model call and between rounds, never beside a measure.
        """
        if not self.sources:
            return []
        loaded = await self._run.step("load-corpus", _Loaded, self._load_if_changed)
        if loaded.problem:
            self._run.warn(f"The corpus changed, and the earlier snapshot stays in use. {loaded.problem}")
        if loaded.account is None:
            return []
        changed = loaded.account.changed_since(self.account) if self.account.tables else []
        self.account = loaded.account
        if changed:
            self._reloads.append(f"The corpus changed between rounds and was loaded again: {some(changed)}.")
            self._run.warn(self._reloads[-1])
        self._run.say(f"Corpus: {self.account.summary()}.")
        for warning in self.account.warnings():
            self._run.warn(warning)
        blocks: list[Block] = [*profile_blocks(self.account), Paragraph(text=self.sampling_words)]
        if self._reloads:
            blocks.append(Bullets(items=tuple(self._reloads)))
        self._run.publish("corpus", "The open rows" if loaded.is_half else "Corpus", *blocks, order=_ORDER)
        return changed

    async def take(self, name: str, measure: AnyMeasure, terms: Terms) -> Taken:
        async def work() -> Taken:
            if measure.language == "shell":
                return await self._shell(measure) if self._shell else Taken(measure=measure, error=_NO_SHELL)
            if not self.sources:
                return Taken(measure=measure, error="There is no corpus to measure.")
            return await self._measure(await self._snapshot(), measure, terms)

        taken = await self._run.step(f"measure-{name}" if name else "measure", Taken, work)
        for warning in missing_warnings(taken):
            self._run.warn(warning)
        return taken

    async def take_each(self, name: str, measures: Mapping[str, tuple[AnyMeasure, Terms]]) -> dict[str, Taken]:
        with self._run.scope(f"measures-{name}"):
            results = await self._run.together(*(self.take(id, *due) for id, due in measures.items()))
        return dict(zip(measures, results, strict=True))

    async def draw(self, name: str, drawing: Drawing) -> Drawn:
        async def work() -> Drawn:
            corpus = await self._snapshot()
            try:
                async with self._workers:
                    columns, rows = await run_table(corpus, drawing.sql, CHART_ROWS + 1, self.sources.timeout)
            except InputError as error:
                return Drawn(error=one_line(str(error), 300))
            if not rows:
                return Drawn(error="The query gave no rows.")
            return Drawn(chart=chart_of(drawing.shape, columns, rows, drawing.title))

        return await self._run.step(f"table-{name}", Drawn, work)

    async def found(self, name: str, examples: Sequence[str]) -> list[bool | None]:
        """Whether each example is in the corpus; None where that could not be checked."""

        async def work() -> list[bool | None]:
            corpus = await self._snapshot()
            async with self._workers:
                return await check_examples(corpus, examples, self.sources.timeout)

        if not (examples and self.sources):
            return [None] * len(examples)
        return await self._run.step(f"examples-{name}", list[bool | None], work)

    def hints(self, field: str) -> Hints:
        """The trial model cannot write SQL, so its grammar lets it choose among simple queries over this corpus."""
        queries = []
        for table in self.account.tables:
            numbers = [column for column, kind in table.columns.items() if dialect.NUMERIC.fullmatch(kind)]
            cells = ["count(*)", *(f"avg({dialect.name(column)})" for column in numbers)]
            queries += [f"SELECT {cell} FROM {table.name}" for cell in cells]
        return {f"{field}.code": {"x-tiny": {"enum": queries[:_TRIAL_MEASURES]}}} if queries else {}

    async def _measure(self, part: Part, measure: AnyMeasure, terms: Terms) -> Taken:
        async with self._workers:
            return await take(part, self._sources_of(part), measure, terms)

    def _sources_of(self, part: Part) -> Sources:
        return self.sources

    async def _load_if_changed(self) -> _Loaded:
        earlier = self._corpus
        if earlier is None or await asyncio.to_thread(earlier.is_stale):
            try:
                await self._load_corpus()
            except InputError as error:
                if earlier is None:
                    raise
                return _Loaded(problem=str(error))
            if earlier:
                earlier.close()
        assert self._part
        account = self._part.account
        return _Loaded(account=None if account == self.account else account, is_half=self._part.is_half)

    async def _snapshot(self) -> Part:
        """After a resume the snapshot is gone, and is made again from the files as they are now."""
        async with self._loading:
            if self._part is None:
                await self._load_corpus()
                assert self._part
                if changed := self._part.account.changed_since(self.account):
                    self._run.warn(
                        "The corpus changed while the run was stopped, so the measures taken before and after "
                        f"the resume saw different data: {some(changed)}."
                    )
            return self._part

    async def _load_corpus(self) -> None:
        corpus = await self._load(self.sources, "corpus")
        self._corpus, self._part = corpus, await self._open_part(corpus)

    async def _open_part(self, corpus: Corpus) -> Part:
        return corpus

    async def _load(self, sources: Sources, what: str) -> Corpus:
        def report(done: int, total: int, _path: str) -> None:
            self._run.progress(f"Loading the {what}", done, total)

        corpus = await load_corpus(sources.patterns, self._run.cwd, report, reading=sources)
        self._run.cleanup.enter_context(corpus)
        check_sampling(sources, corpus.account)
        return corpus
