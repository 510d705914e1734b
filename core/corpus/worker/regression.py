"""The measure language `model`: one term of a regression, which statsmodels fits.

A formula is a model's text. It is parsed here, and only a table of numbers reaches the library.
"""

import itertools
import math
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import duckdb
import numpy
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLM

from disputatio.core.corpus.account import some
from disputatio.core.corpus.dialect import NUMERIC, literal, name
from disputatio.core.corpus.intervals.trees import TERM, Usage
from disputatio.core.corpus.worker.sealed import Snapshot, finding, without_terminator
from disputatio.core.errors import InputError

MOST_COEFFICIENTS = 100
MOST_CELLS = 10_000_000  # rows times coefficients

_MOST_CHARS = 2_000
_COLUMN = r'[^\W\d][\w.]*|"[^"]+"|`[^`]+`'
_FACTOR = rf"\s*(?:(C|offset)\(\s*({_COLUMN})\s*\)|({_COLUMN}))\s*"
_TOKEN = re.compile(rf"{_FACTOR}([~+*:]|\Z)")
_GRAMMAR = (
    "A formula is `outcome ~ a + b`, with columns of the query. It may also have a:b, a*b, C(a) for numbers that are "
    "labels, and offset(a). Compute anything else, such as a logarithm, in the query."
)
# For each family: the library's, and as SQL in `eta` the mean and its variance.
_FAMILIES = {
    "linear": (families.Gaussian, "{eta}", "1"),
    "logistic": (families.Binomial, "1 / (1 + exp(-{eta}))", "1 / (2 + exp({eta}) + exp(-{eta}))"),
    "poisson": (families.Poisson, "exp({eta})", "exp({eta})"),
}


@dataclass(frozen=True)
class Factor:
    column: str
    wrapper: str = ""  # C or offset


@dataclass(frozen=True)
class Formula:
    outcome: Factor
    terms: list[tuple[Factor, ...]]
    offsets: list[Factor]


def read_formula(text: str) -> Formula:
    sums: list[list[list[Factor]]] = [[[]]]  # terms, each a product by `*` of products by `:`
    outcome, position, mark = None, 0, "~"
    while mark:
        token = _TOKEN.match(text, position) if len(text) <= _MOST_CHARS else None
        if not token or (token[4] == "~") != (outcome is None):
            raise InputError(f"The formula cannot be read from {text[position : position + 40]!r} on. {_GRAMMAR}")
        factor, mark, position = Factor((token[2] or token[3]).strip('"`'), token[1] or ""), token[4], token.end()
        if outcome is None:
            outcome = factor
            continue
        sums[-1][-1].append(factor)
        if mark == "+":
            sums.append([[]])
        elif mark == "*":
            sums[-1].append([])
    offsets = [product[0][0] for product in sums if product[0][0].wrapper == "offset" and product == [product[0][:1]]]
    products = [product for product in sums if product[0][0] not in offsets or product != [product[0][:1]]]
    misplaced = any(factor.wrapper == "offset" for product in products for part in product for factor in part)
    if not outcome or outcome.wrapper or misplaced or not products or any(len(product) > 5 for product in products):
        raise InputError(f"The formula cannot be used. {_GRAMMAR}")
    terms = [
        tuple(dict.fromkeys(itertools.chain(*parts)))
        for product in products
        for size in range(1, len(product) + 1)
        for parts in itertools.combinations(product, size)
    ]
    return Formula(outcome, list({frozenset(term): term for term in terms}.values()), offsets)


def fit(snapshot: Snapshot, query: str, model: Mapping[str, str], counts: Mapping[str, str]) -> dict[str, Any]:
    """The term's estimate, its robust error, and a query that follows the estimate on any sample of the rows."""
    formula = read_formula(model.get("formula", ""))
    if (family := model.get("family", "").lower() or "linear") not in _FAMILIES:
        raise InputError(f"`family` must be one of {', '.join(_FAMILIES)}, not {family!r}.")
    snapshot.select(query, 0)
    try:
        design = _Design(snapshot, query, formula, model.get("term", ""), counts)
        return _fitted(design, family, design.numbers()) if snapshot.was_read else finding(0, "", was_read=False)
    except duckdb.Error as error:
        raise snapshot.refusal(error) from error


class _Design:
    """A formula over a query's rows, as SQL for the outcome, the weight, the offset and each coefficient's column."""

    def __init__(self, snapshot: Snapshot, query: str, formula: Formula, term: str, counts: Mapping[str, str]) -> None:
        self._connection = snapshot.connection
        relation = self._connection.sql(without_terminator(query))
        self._types = {c.casefold(): (c, str(kind)) for c, kind in zip(relation.columns, relation.types, strict=True)}
        factors = [formula.outcome, *formula.offsets, *itertools.chain(*formula.terms)]
        present = " AND ".join(f"{name(self._named(factor))} NOTNULL" for factor in factors)
        self.source = f"FROM (\n{without_terminator(query)}\n) WHERE {present}"
        self.outcome = self._number(formula.outcome)
        self.offset = " + ".join(map(self._number, formula.offsets)) or "0"
        self.weight = self._weight(snapshot, query, counts, {factor.column.casefold() for factor in factors})
        self._wanted = [_tidy(part) for part in re.split(r":(?![^\[]*\])", term)]
        self.columns = {"(intercept)": "1"}
        for factors_of_term in formula.terms:
            self._require_its_parts(factors_of_term, formula)
            coded = [self._coded(factor) for factor in factors_of_term]
            if len(self.columns) + math.prod(map(len, coded)) > MOST_COEFFICIENTS:
                raise InputError(f"The model has over {MOST_COEFFICIENTS} coefficients. Use fewer terms or labels.")
            for parts in itertools.product(*(one.items() for one in coded)):
                self.columns[":".join(label for label, _ in parts)] = " * ".join(sql for _, sql in parts)
        labels = list(self.columns)
        wanted = [
            label for label in labels if sorted(map(_tidy, re.split(r":(?![^\[]*\])", label))) == sorted(self._wanted)
        ]
        if not wanted:
            raise InputError(
                f"`term` must be one of the model's coefficients, not {term!r}. It has: {some(labels[1:])}."
            )
        self.term = labels.index(wanted[0])

    def _require_its_parts(self, term: tuple[Factor, ...], formula: Formula) -> None:
        """A label's first value has no column, so the rest of the term must stand for it."""
        rests = [set(term) - {factor} for factor in term if not self._is_number(factor)]
        if any(rest and rest not in map(set, formula.terms) for rest in rests):
            raise InputError("An interaction with a column of labels needs its parts too. Write a*b in place of a:b.")

    def _named(self, factor: Factor) -> str:
        if factor.column.casefold() not in self._types:
            given = some([column for column, _ in self._types.values()])
            raise InputError(f"The formula names {factor.column}, but the query gives only: {given}.")
        return self._types[factor.column.casefold()][0]

    def _is_number(self, factor: Factor) -> bool:
        kind = self._types[factor.column.casefold()][1]
        return factor.wrapper != "C" and bool(kind == "BOOLEAN" or NUMERIC.fullmatch(kind))

    def _number(self, factor: Factor) -> str:
        if not self._is_number(factor):
            raise InputError(f"{factor.column} must be a number. Make one in the query, as in (status = 'yes')::INT.")
        return f"{name(self._named(factor))}::DOUBLE"

    def _weight(self, snapshot: Snapshot, query: str, counts: Mapping[str, str], used: set[str]) -> str:
        usage = Usage(snapshot.aggregates)
        usage.add(snapshot.admit(query))
        column = next(filter(None, map(counts.get, sorted(usage.tables))), "")
        if not column or column.casefold() in used:
            return "1"
        if column.casefold() in self._types:
            return f"coalesce({name(column)}, 0)::DOUBLE"
        if column.casefold() not in usage.columns:
            raise InputError(
                f"Each row stands for as many cases as {column} says. Select it too, and it is the weight."
            )
        return "1"

    def _coded(self, factor: Factor) -> dict[str, str]:
        """A number is one column. Labels get one each, but for the first that is not the term wanted."""
        column = self._named(factor)
        if self._is_number(factor):
            return {column: self._number(factor)}
        query = f"SELECT {name(column)}::VARCHAR {self.source} GROUP BY {name(column)} ORDER BY {name(column)}"
        labels = [row[0] for row in self._connection.sql(query).limit(MOST_COEFFICIENTS + 1).fetchall()]
        first = next((label for label in labels if _tidy(f"{column}[{label}]") not in self._wanted), None)
        return {
            f"{column}[{label}]": f"({name(column)}::VARCHAR = {literal(label)})::DOUBLE"
            for label in labels
            if label != first
        }

    def numbers(self) -> Any:
        """The outcome, the weight, the offset and then the design, a column each."""
        cells = [self.outcome, self.weight, self.offset, *self.columns.values()]
        listed = ", ".join(f"({cell})::DOUBLE AS c{number}" for number, cell in enumerate(cells))
        most = MOST_CELLS // len(self.columns)
        found = (
            self._connection.sql(f"SELECT {listed} {self.source} AND {self.weight} > 0").limit(most + 1).fetchnumpy()
        )
        if len(found["c0"]) > most:
            raise InputError(f"This model can be fitted on at most {most:,} rows. Select a part of them, by a hash.")
        return numpy.column_stack(list(found.values()))


def _tidy(term: str) -> str:
    """`C(arm)[T.b]`, as other libraries write it, is `arm[b]`."""
    return re.sub(r'\s*C\(([^)]*)\)|(?<=\[)T\.|["`]', lambda found: found[1] or "", term).strip().casefold()


def _fitted(design: _Design, family: str, numbers: Any) -> dict[str, Any]:
    outcome, weight, offset, columns = numbers[:, 0], numbers[:, 1], numbers[:, 2], numbers[:, 3:]
    if not numpy.isfinite(numbers).all():
        raise InputError("The query gives numbers that are not finite. Leave those rows out.")
    if weight.sum() <= columns.shape[1] + 1:
        raise InputError(
            f"The query gives {weight.sum():.0f} complete rows, too few for {columns.shape[1]} coefficients."
        )
    if family != "linear" and not (outcome.min() >= 0 and (family == "poisson" or outcome.max() <= 1)):
        raise InputError(f"The outcome of a {family} model must be {'0 or more' if family == 'poisson' else '0 or 1'}.")
    scale = numpy.sqrt((columns**2).mean(axis=0))
    scaled = columns / numpy.where(scale > 0, scale, 1)
    if numpy.linalg.matrix_rank(scaled) == numpy.linalg.matrix_rank(numpy.delete(scaled, design.term, axis=1)):
        raise InputError("The term cannot be estimated: it is constant, or the other terms determine it.")
    kind, mean, variance = _FAMILIES[family]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        regression = GLM(outcome, scaled, kind(), offset=offset, freq_weights=weight)
        try:
            plain = regression.fit()
            robust = regression.fit(plain.params, cov_type="HC0")
        except ValueError as failure:
            raise InputError(f"The model could not be fitted: {failure}") from failure
    errors = plain.bse[design.term], robust.bse[design.term]
    if not plain.converged or (family != "linear" and errors[0] > 100 * errors[1]):
        raise InputError(
            "The model has no finite estimate, as when a group has no event. Compare rates in SQL instead."
        )
    scale = numpy.where(scale > 0, scale, 1)
    estimates = plain.params / scale
    # The term's column, less what the others explain of it. One step of Newton's method along it refits the term.
    inverse = plain.normalized_cov_params[design.term]
    along = inverse / inverse[design.term] * scale[design.term] / scale

    def combined(factors: Any) -> str:
        return " + ".join(
            f"'{factor:.17g}'::DOUBLE * {sql}" for factor, sql in zip(factors, design.columns.values(), strict=True)
        )

    value, own = float(estimates[design.term]), list(design.columns.values())[design.term]
    rows = (
        f"SELECT {design.outcome} AS __y, {design.weight} AS __w, {own} AS {TERM}, {combined(along)} AS __x, "
        f"{combined(estimates)} + {design.offset} AS __eta {design.source}"
    )
    step = f"sum(__w * __x * (__y - {mean})) / sum(__w * __x * __x * {variance})".format(eta="__eta")
    varies = f"min({TERM}) FILTER (__w > 0) < max({TERM}) FILTER (__w > 0)" if design.term else "true"
    shown = [f"{label} | {estimate:.6g}" for label, estimate in zip(design.columns, estimates, strict=True)]
    # Robust errors come out too low on few rows and for a group with no event, so the plain one is their floor.
    error = max(errors[0], errors[1] * math.sqrt(weight.sum() / plain.df_resid)) / scale[design.term]
    return finding(value, "\n".join([f"{weight.sum():.0f} cases", *shown]), was_read=True) | {
        "query": f"SELECT CASE WHEN {varies} THEN '{value!r}'::DOUBLE + {step} END FROM ({rows})",
        "fitted_error": float(error),
    }
