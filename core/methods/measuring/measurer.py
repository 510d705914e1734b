"""A corpus within a run. What it gives is journalled, so the files are loaded only for a step that is still to do."""

import asyncio
import os
from collections.abc import Mapping, Sequence

from disputatio.core.corpus import dialect
from disputatio.core.corpus.account import Account, some
from disputatio.core.corpus.measures import check_examples, corpus_tools, run_measure
from disputatio.core.corpus.snapshot import Corpus, load_corpus
from disputatio.core.errors import InputError
from disputatio.core.methods.measuring.blocks import account_blocks
from disputatio.core.methods.measuring.replies import Measure, Taken
from disputatio.core.methods.measuring.sources import Sources
from disputatio.core.run.calls.schema import Hints
from disputatio.core.run.run import Run
from disputatio.core.run.stored import Stored
from disputatio.core.tools import Tool

_ORDER = 80  # in the report, after the ledger
_AT_ONCE = min(os.cpu_count() or 1, 4)  # more would spend a measure's time limit on waiting for a core
_TRIAL_MEASURES = 8


class _Loaded(Stored):
    account: Account | None = None  # None when it is as before
    problem: str = ""  # why changed files could not be loaded


class Measurer:
    def __init__(self, run: Run, sources: Sources, title: str = "Corpus") -> None:
        self.sources = sources
        self.account = Account()
        self.tools: tuple[Tool, ...] = corpus_tools(self._snapshot, sources.timeout) if sources else ()
        self._run = run
        self._title = title
        self._name = title.lower()
        self._corpus: Corpus | None = None
        self._reloads: list[str] = []
        self._loading = asyncio.Lock()
        self._workers = asyncio.Semaphore(_AT_ONCE)

    @property
    def outline(self) -> str:
        return self.account.outline()

    async def refresh(self) -> list[str]:
        """Load the files, or load them again if they have changed, and return those that did.

        Call it before the first model call and between rounds, never beside a measure.
        """
        if not self.sources:
            return []
        loaded = await self._run.step(f"load-{self._name}", _Loaded, self._load_if_changed)
        if loaded.problem:
            self._run.warn(f"The {self._name} changed, and the earlier snapshot stays in use. {loaded.problem}")
        if loaded.account is None:
            return []
        changed = loaded.account.changed_since(self.account) if self.account.tables else []
        self.account = loaded.account
        if changed:
            self._reloads.append(f"The {self._name} changed between rounds and was loaded again: {some(changed)}.")
            self._run.warn(self._reloads[-1])
        self._run.say(f"{self._title}: {self.account.summary()}.")
        for warning in self.account.warnings():
            self._run.warn(warning)
        self._run.publish(self._name, self._title, *account_blocks(self.account, self._reloads), order=_ORDER)
        return changed

    async def take(self, name: str, measure: Measure) -> Taken:
        async def work() -> Taken:
            if not self.sources:
                return Taken(measure=measure, error="There is no corpus to measure.")
            corpus = await self._snapshot()
            async with self._workers:
                result = await run_measure(corpus, measure.language, measure.code, self.sources.timeout)
            return Taken(measure=measure, value=result.value, error=result.error)

        return await self._run.step(f"measure-{name}" if name else "measure", Taken, work)

    async def take_each(self, name: str, measures: Mapping[str, Measure]) -> dict[str, Taken]:
        with self._run.scope(f"measures-{name}"):
            results = await self._run.together(*(self.take(id, measure) for id, measure in measures.items()))
        return dict(zip(measures, results, strict=True))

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

    async def _load_if_changed(self) -> _Loaded:
        earlier = self._corpus
        if earlier is None or await asyncio.to_thread(earlier.is_stale):
            try:
                self._corpus = await self._load()
            except InputError as error:
                if earlier is None:
                    raise
                return _Loaded(problem=str(error))
            if earlier:
                earlier.close()
        assert self._corpus
        return _Loaded(account=None if self._corpus.account == self.account else self._corpus.account)

    async def _snapshot(self) -> Corpus:
        """After a resume the snapshot is gone, and is made again from the files as they are now."""
        async with self._loading:
            if self._corpus is None:
                self._corpus = await self._load()
                if changed := self._corpus.account.changed_since(self.account):
                    self._run.warn(
                        f"The {self._name} changed while the run was stopped, so the measures taken before and after "
                        f"the resume saw different data: {some(changed)}."
                    )
            return self._corpus

    async def _load(self) -> Corpus:
        def report(done: int, total: int, _path: str) -> None:
            self._run.progress(f"Loading the {self._name}", done, total)

        sources = self.sources
        corpus = await load_corpus(
            sources.patterns, self._run.cwd, report, decimal=sources.decimal, date_order=sources.date_order
        )
        return self._run.cleanup.enter_context(corpus)
