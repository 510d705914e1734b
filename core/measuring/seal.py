"""Rows that no role sees until a hypothesis, its thresholds and its queries are fixed. They confirm it only once."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from disputatio.core.base import places
from disputatio.core.base.stored import Stored
from disputatio.core.corpus.account import some
from disputatio.core.corpus.intervals.sampling import AUTO, CENSUS
from disputatio.core.corpus.snapshot import Corpus, Halves, Part
from disputatio.core.engine.run import Run
from disputatio.core.errors import cannot_write
from disputatio.core.measuring.measurer import Measurer, Terms
from disputatio.core.measuring.replies import AnyMeasure, Taken
from disputatio.core.measuring.sources import Sources

_TOO_FEW = "there are too few rows or units to seal half of them"
_EXACT = "it is about these very rows, and half of them cannot show it"
_UNCUT = "its table is too small to be cut in two, so none of its rows were sealed"


class Seal(Stored):
    sealed: str = ""  # what is, in words; empty if nothing could be
    flaw: str = ""  # why a test on it confirms nothing
    corpus_id: str = ""
    notes: tuple[str, ...] = ()  # on how the files were read: for the user alone, since they may quote any cell


def within_halves(sources: Sources) -> Sources:
    """Half of a census is a sample of it."""
    return sources.model_copy(update={"sampling": AUTO}) if sources.sampling == CENSUS else sources


def on_a_half(taken: Taken, halves: Halves) -> Taken:
    """A number of the sealed half decides nothing unless it speaks for the whole."""
    uncut = taken.sampling == CENSUS or any(table not in halves.by for table in taken.resampled)
    if taken.value is None or not taken.sampling or not (taken.exact or uncut):
        return taken
    reason = _EXACT if taken.exact else _UNCUT
    return taken.model_copy(update={"no_interval": reason, "interval": None, "beyond_the_seal": True})


class SealedMeasurer(Measurer):
    """Measures run on the open rows until `confirm`. The sealed ones are `holdout`, or else half of the corpus."""

    def __init__(self, run: Run, sources: Sources, holdout: Sources) -> None:
        super().__init__(run, sources)
        self.seal = Seal()
        self._holdout = holdout
        self._held: Corpus | None = None
        self._halves: Halves | None = None

    @property
    def outline(self) -> str:
        if not self.seal.sealed:
            return super().outline
        limits = (
            ""
            if self._holdout
            else " Half cannot show a count, a total or an exact number, nor anything about the dates or units of the "
            "other half. So use means, rates and relations, and name no date or unit by which the rows were cut."
        )
        return (
            f"{super().outline}\n\nThese are the open rows. Sealed: {self.seal.sealed}. The final hypothesis is tested "
            f"there once, with the same queries.{limits}"
        )

    async def refresh(self) -> list[str]:
        """The files are loaded only once, since other files would be cut otherwise."""
        if not self.account.tables:
            await super().refresh()
            self.seal = await self._run.step("seal", Seal, self._look)
            if self.seal.sealed:
                self._run.say(f"Sealed: {self.seal.sealed}.")
            if self.seal.sealed and not self._holdout:  # the files hold both halves
                self.tools = tuple(tool for tool in self.tools if tool.name == "measure")
            for warning in self.seal.notes:
                self._run.warn(warning)
            if self.seal.flaw:
                self._run.warn(f"This run cannot confirm a hypothesis: {self.seal.flaw}.")
        return []

    async def confirm(self, measures: Mapping[str, tuple[AnyMeasure, Terms]]) -> dict[str, Taken]:
        """Opens the seal, and records it as spent if that gave any number."""

        async def take(name: str, measure: AnyMeasure, terms: Terms) -> Taken:
            async def work() -> Taken:
                taken = await self._measure(await self._sealed(), measure, terms)
                return on_a_half(taken, self._halves) if self._halves else taken

            return await self._run.step(f"sealed-{name}", Taken, work)

        results = await self._run.together(*(take(name, *due) for name, due in measures.items()))
        spend = any(taken.value is not None for taken in results)
        self.seal = await self._run.step("spent", Seal, lambda: self._look(spend=spend))
        return dict(zip(measures, results, strict=True))

    async def _open_part(self, corpus: Corpus) -> Part:
        if self._holdout:
            self._held = await self._load(self._holdout, "holdout")
        else:
            self._halves = await corpus.halves(self.sources.sampling)
        return self._halves.open if self._halves else corpus

    def _sources_of(self, part: Part) -> Sources:
        return within_halves(self.sources) if part.is_half else self.sources

    async def _sealed(self) -> Part:
        part = await self._snapshot()
        return self._halves.sealed if self._halves else self._held or part

    async def _look(self, *, spend: bool = False) -> Seal:
        sealed, corpus = await self._sealed(), self._corpus
        assert corpus
        if sealed is corpus:
            return Seal(flaw=_TOO_FEW, corpus_id=corpus.account.fingerprint)
        if self._halves:
            by = self._halves.by
            words = "; ".join(f"half of {table}, cut by {way}" for table, way in by.items())
            paths = {path for table in corpus.account.tables if table.name in by for path in table.paths}
            flaw = "the files changed while the run was stopped" if corpus.account.changed_since(self.account) else ""
        else:
            assert self._held
            words = f"the holdout, {some(list(self._holdout.patterns))}"
            paths = set(max(sealed.account.tables, key=lambda table: table.rows).paths)
            repeated = await corpus.repeated_in(self._held)
            flaw = f"the holdout repeats the corpus, in rows of {some(repeated)}" if repeated else ""
        hashes = {path: digest for path, digest in sealed.account.hashes.items() if path in paths}
        spent = _spent(hashes, self._run.folder.id, spend=spend and not (flaw and self._held))
        notes = (self._held or corpus).account.warnings()
        return Seal(sealed=words, flaw=flaw or spent, corpus_id=sealed.account.fingerprint, notes=tuple(notes))


def _spent(hashes: Mapping[str, str], run: str, *, spend: bool) -> str:
    """Why the seal on these files is spent, if it is. Files are known by their contents, in any project."""
    folder = places.state_dir() / "seals"
    for path, digest in sorted(hashes.items()):
        if (opener := _opener(folder / digest, run if spend else "")) not in ("", run):
            return f"the seal on {path} is spent, since run {opener} opened it"
    return ""


def _opener(record: Path, claim: str) -> str:
    """The run that first opened a seal. With a `claim`, that run is the first unless another was."""
    try:
        if claim:
            places.make_private(record.parent)
            with suppress(FileExistsError), record.open("x", encoding="ascii") as file:
                file.write(claim)
        return record.read_text("ascii", "replace") if record.exists() else ""
    except OSError as error:
        raise cannot_write(record, error) from error
