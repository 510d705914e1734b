"""The measure language `model`, against statsmodels' own formulas."""

import numpy
import pandas
import pytest
import statsmodels.formula.api as formulas
from hypothesis import given
from hypothesis import strategies as st

from disputatio.core.corpus.measures import run_measure
from disputatio.core.corpus.snapshot import load_corpus
from disputatio.core.corpus.worker.regression import read_formula
from disputatio.core.errors import InputError
from tests.support.loops import write_table

CHANCE = numpy.random.default_rng(5)
SITE = numpy.arange(600) % 40
X, Z = CHANCE.normal(size=40)[SITE] + CHANCE.normal(size=600) / 2, CHANCE.normal(size=600)
DATA = pandas.DataFrame(
    {
        "site": SITE,
        "arm": CHANCE.choice(["a", "b", "it's"], 600),
        "x": X,
        "z": Z,
        "y": X + Z + CHANCE.normal(size=40)[SITE] + CHANCE.normal(size=600),
        "won": (CHANCE.logistic(Z) > 0).astype(int),
        "calls": CHANCE.poisson(numpy.exp(Z / 2)),
    }
)


@pytest.fixture
async def model(project):
    with await load_corpus([write_table(project / "t.csv", DATA)], project) as corpus:

        def model(formula, term, family="linear", code="FROM records", sampling="auto"):
            described = {"formula": formula, "family": family, "term": term}
            return run_measure(corpus, "model", code, model=described, sampling=sampling)

        yield model


def assert_like(found, fitted, term, within=0.2):
    low, high = fitted.conf_int().loc[term]
    assert found.value == pytest.approx(fitted.params[term])
    assert found.interval == pytest.approx((low, high), abs=within * (high - low) / 2)


async def test_estimates_and_errors_are_the_librarys_and_fit_the_sampling(model):
    for family, fit, formula, term in [
        ("linear", formulas.ols, "y ~ z * arm + x", "z:arm[T.b]"),
        ("logistic", formulas.logit, "won ~ z + C(arm)", "C(arm)[T.it's]"),
        ("poisson", formulas.poisson, "calls ~ z + x", "z"),
    ]:
        assert_like(await model(formula, term, family, sampling="rows"), fit(formula, DATA).fit(cov_type="HC1"), term)
    clustered = await model("y ~ x + z", "x", code="SELECT y, x, z FROM records")
    assert clustered.sampling == "cluster:site"
    assert_like(clustered, formulas.ols("y ~ x + z", DATA).fit(cov_type="cluster", cov_kwds={"groups": SITE}), "x", 0.4)
    offset = formulas.poisson("calls ~ x", DATA, offset=Z).fit().params["x"]
    assert (await model("calls ~ x + offset(z)", "x", "poisson", sampling="")).value == pytest.approx(offset)


async def test_counts_are_weights(project):
    cells = {"won": [1, 0, 1, 0], "arm": list("aabb"), "Freq": [30, 70, 50, 50]}
    with await load_corpus([write_table(project / "t.csv", cells)], project) as corpus:
        described = {"formula": "won ~ arm", "family": "logistic", "term": "arm[a]"}
        found = await run_measure(corpus, "model", "FROM records", model=described, sampling="auto")
        lacking = await run_measure(corpus, "model", "SELECT won, arm FROM records", model=described)
    assert (found.value, found.sampling) == (pytest.approx(numpy.log(3 / 7)), "counts:Freq")
    assert found.interval == pytest.approx((-1.43, -0.27), abs=0.12)
    assert "Select it too" in lacking.error


async def test_a_bad_model_gets_a_clear_error_and_no_formula_is_run(model, project):
    for arguments, cause in [
        (("y ~ x + __import__('os').system('touch ran')", "x"), "cannot be read from"),
        (("y ~ np.log(x)", "x"), "such as a logarithm"),
        (("y ~ x - 1", "x"), "cannot be read"),
        (("y", "x"), "cannot be read"),
        (("y ~ x:offset(z)", "x"), "cannot be used"),
        (("y ~ x + " * 400, "x"), "cannot be read"),
        (("y ~ \"x) FROM glob('*') --\"", "x"), "the query gives only: site, arm"),
        (("y ~ arm", "arm"), "It has: arm[b], arm[it's]"),
        (("y ~ x:arm", "x"), "Write a*b"),
        (("y ~ C(x)", "x"), "over 100 coefficients"),
        (("arm ~ x", "x"), "arm must be a number"),
        (("y ~ x", "x", "logistic"), "must be 0 or 1"),
        (("y ~ x", "x", "gamma"), "must be one of linear"),
        (("y ~ x + w", "x", "linear", "SELECT *, 2 * x AS w FROM records"), "other terms determine it"),
        (
            ("w ~ arm", "arm[b]", "logistic", "SELECT arm, won * (arm <> 'b')::INT AS w FROM records"),
            "no finite estimate",
        ),
        (("y ~ x", "x", "linear", "FROM records WHERE false"), "too few"),
        (("y ~ x", "x", "linear", "SELECT range AS x, x % 3 AS y FROM range(9)"), "reads nothing"),
        (("y ~ x", "x", "linear", "DELETE FROM records"), "single SELECT"),
    ]:
        assert cause in (await model(*arguments)).error, arguments
    assert not (project / "ran").exists()


@given(st.lists(st.sampled_from(["y", "x", "~", "+", ":", "*", "C(", "offset(", ")", '"', " ", "1"])).map("".join))
def test_any_text_is_a_formula_or_an_input_error(text):
    try:
        assert read_formula(f"y~x{text}").terms
    except InputError as error:
        assert "A formula is" in str(error)
