"""The contract: drafted by a party, completed and confirmed by the moderator, who may choose another method instead."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from disputatio.core.engine.blocks import Paragraph
from disputatio.core.engine.moderator import STOP, Answer, Choice, FormField, Question
from disputatio.core.engine.run import Run
from disputatio.core.errors import InputError
from disputatio.core.methods.lift.dossier import Dossier, as_pairs, as_section, label_of
from disputatio.core.methods.lift.problem import Problem
from disputatio.core.methods.lift.replies import Draft, Terms
from disputatio.core.methods.lift.roles import CONTRACT
from disputatio.core.methods.table import METHODS

_ORDER = 70
_EDITABLE = [name for name in Terms.model_fields if name != "missing_facts"]


@dataclass(frozen=True)
class _Better:
    """A method that the moderator may switch to."""

    suits: str
    question_in: str  # the option that takes the question
    needs_data: bool = False


_BETTER = {
    "infer": _Better("the search for a cause", "problem"),
    "advocate": _Better("a single proposal", "topic"),
    "loop": _Better("a claim about data", "claim", needs_data=True),
}


class Contract(Terms):
    facts_from_the_user: list[str] = []


@dataclass(frozen=True)
class Switch:
    method: str
    values: dict[str, Any]
    texts: dict[str, str]


async def agree(dossier: Dossier) -> Contract | Switch:
    run = dossier.run
    draft = await dossier.ask(CONTRACT)
    _publish(run, Contract.model_validate(draft.model_dump()), confirmed=False)
    run.detail(better_method=draft.better_method)
    answer, edits = await _hear_moderator(run, dossier.problem, draft)
    contract = amended(draft, edits)
    if answer.key == "switch":
        run.publish("contract", "")
        return _switch(dossier.problem, draft, contract, answer)
    if draft.better_method and answer.by == "default":
        run.warn(f"{_advice(draft.better_method)} Going on with the lift.")
    if answer.by == "moderator":
        _publish(run, contract, confirmed=True)
    dossier.users_words = "\n".join([dossier.users_words, *edits.values()])
    dossier.sections["contract"] = as_section(contract)
    return contract


async def _hear_moderator(run: Run, problem: Problem, draft: Draft) -> tuple[Answer, dict[str, str]]:
    """The last answer, and the edits of all: a corpus that cannot be read brings the form back as it was left."""
    edits: dict[str, str] = {}
    refusal = ""
    while True:
        question = _question(problem, draft, edits, refusal)
        answer = await run.consult("confirm", question, default="confirm", modes=("interactive",), if_present=True)
        edits |= answer.values
        if not question.option(answer.key).needs or not (refusal := await _refusal(run, problem, answer.text.strip())):
            return answer, edits


async def _refusal(run: Run, problem: Problem, corpus: str) -> str:
    def look() -> str:
        try:
            problem.sources.over([corpus]).files(run.cwd)
        except InputError as error:
            return str(error)
        return ""

    return await run.step("corpus", str, look)


def _advice(method: str) -> str:
    return f"This looks like {_BETTER[method].suits}, which `{method}` suits better than a lift."


def _facts(draft: Draft) -> dict[str, str]:
    return {f"fact{number}": fact for number, fact in enumerate(draft.missing_facts, 1)}


def _question(problem: Problem, draft: Draft, edits: Mapping[str, str], refusal: str) -> Question:
    form = [FormField(name=name, label=f"Missing fact {name[4:]}", about=fact) for name, fact in _facts(draft).items()]
    for name in _EDITABLE:
        value = getattr(draft, name)
        field = FormField(name=name, label=label_of(name))
        listed = isinstance(value, list)
        form.append(
            field.model_copy(update={"value": "\n".join(value), "kind": "lines"} if listed else {"value": value})
        )
    options = [Choice(key="confirm", label="Confirm the contract")]
    text = "Check the contract that both solvers will get."
    if draft.missing_facts:
        text += " Supply the facts that you can."
    if method := draft.better_method:
        text += f" {_advice(method)}"
        switch = Choice(key="switch", label=f"Switch to {method}")
        if _BETTER[method].needs_data and not problem.data_options.corpus:
            switch = switch.model_copy(update={"needs": "text", "prompt": "the path of the data to test it on"})
        options.append(switch)
    return Question(
        text=f"{refusal} {text}".strip(),
        options=(*options, STOP),
        form=tuple(field.model_copy(update={"value": edits.get(field.name, field.value)}) for field in form),
    )


def amended(draft: Draft, edits: Mapping[str, str]) -> Contract:
    terms = draft.model_dump()
    for name in edits.keys() & _EDITABLE:
        lines = [line.strip() for line in edits[name].splitlines() if line.strip()]
        terms[name] = lines if isinstance(terms[name], list) else edits[name].strip()
    terms["question"] = terms["question"] or draft.question
    answers = [(fact, edits.get(name, "").strip()) for name, fact in _facts(draft).items()]
    terms["missing_facts"] = [fact for fact, answer in answers if not answer]
    terms["facts_from_the_user"] = [f"{fact} Answer: {answer}" for fact, answer in answers if answer]
    return Contract.model_validate(terms)


def _switch(problem: Problem, draft: Draft, contract: Contract, answer: Answer) -> Switch:
    """The other method gets the user's own words, unless the moderator has rewritten the question."""
    method = str(draft.better_method)
    words = problem.question if contract.question == draft.question else contract.question
    values: dict[str, Any] = {
        _BETTER[method].question_in: "\n".join([words, *contract.facts_from_the_user]),
        "file": list(problem.material.named),
    }
    taken = {option.name for option in METHODS[method].options}
    data = problem.data_options.model_dump(mode="json", exclude={"file"})
    values |= {name: value for name, value in data.items() if name in taken}
    if _BETTER[method].needs_data and not problem.data_options.corpus:
        values["corpus"] = [answer.text.strip()]
    return Switch(method, values, problem.texts)


def _publish(run: Run, contract: Contract, *, confirmed: bool) -> None:
    standing = "Confirmed by the moderator." if confirmed else "As drafted by a model, and unconfirmed."
    run.publish("contract", "Contract", Paragraph(text=standing), as_pairs(contract), order=_ORDER)
    run.detail(contract=contract.model_dump(), contract_confirmed=confirmed)
