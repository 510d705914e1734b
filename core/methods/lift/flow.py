"""The course of a lift. What each role sees is in `roles`."""

from itertools import count

from disputatio.core.base.plain import one_line
from disputatio.core.base.stored import Stored
from disputatio.core.engine.blocks import Outcome
from disputatio.core.engine.calls.replies import Reply
from disputatio.core.engine.flow import Flow, Plan, RunRequest
from disputatio.core.engine.roles import Role
from disputatio.core.engine.run import Run
from disputatio.core.measuring.hand_back import HAND_BACKS
from disputatio.core.measuring.measurer import Measurer
from disputatio.core.measuring.sources import upgrade_of
from disputatio.core.methods.lift import reports, roles
from disputatio.core.methods.lift.attempts import Audited, audit, auditors_seat, build
from disputatio.core.methods.lift.contract import Switch, agree
from disputatio.core.methods.lift.dossier import Dossier
from disputatio.core.methods.lift.handshake import preserve
from disputatio.core.methods.lift.problem import Problem, problem_of
from disputatio.core.methods.lift.replies import MOST_DIVERGENCES
from disputatio.core.methods.lift.routing import map_divergences, route
from disputatio.core.methods.lift.sealing import draw, solve


class Options(Stored):
    max_lift_attempts: int | None
    max_rounds: int


async def lift(run: Run, problem: Problem) -> Outcome:
    dossier, measurer = Dossier(run, problem), Measurer(run, problem.sources)
    await measurer.refresh()
    if problem.data_options.corpus:  # what --file names is shown whole
        dossier.sections["profile"] = measurer.account.outline(rows=False)
    await auditors_seat(run, 1)  # so that a loss of independence is known before any call

    async with run.phase("contract", "Contract", pause=False):
        contract = await agree(dossier)
    if isinstance(contract, Switch):
        return await run.switch(contract.method, contract.values, contract.texts)

    async with run.phase("sealed", "Sealed"):
        solutions = await run.together(solve(dossier, "a"), solve(dossier, "b"))
        rivals = await draw(dossier, *solutions)

    async with run.phase("mapped", "Mapped"):
        ledger = await map_divergences(dossier)

    async with run.phase("adjudicated", "Adjudicated"):
        await route(dossier, measurer, ledger)
        reports.show_experiments(run, ledger)
    if not ledger.standing:
        return reports.no_material_divergence(run, rivals, ledger)

    async with run.phase("preserved", "Preserved"):
        uncertified = [one.label for one in await preserve(dossier, rivals) if not one.certified]

    async with run.phase("lifted", "Lifted", pause=False):
        last: Audited | None = None
        for number in count(1):
            async with run.phase(f"r{number}", f"Attempt {number}", round=number):
                attempt = await build(dossier, ledger, number, last)
                reports.show_attempt(run, rivals, number, attempt)
                last = Audited(number, attempt, await audit(dossier, ledger, number, attempt), uncertified)
                reports.show_audit(run, rivals, last)
            if not last.failed or uncertified or await run.at_cap(number):
                break

    assert last
    ending = reports.aporia if last.failed else reports.lifted
    return ending(run, problem.question, rivals, ledger, last)


def plan(request: RunRequest) -> Plan[Problem]:
    problem, options = problem_of(request), request.options(Options)
    attempts = options.max_lift_attempts or options.max_rounds
    calls: dict[Role[Reply], int] = {role: len(role.seat) for role in roles.ROLES}
    calls[roles.ARBITER] = MOST_DIVERGENCES * (1 + HAND_BACKS if problem.sources else 1)
    calls[roles.ARCHITECT] = calls[roles.AUDIT] = attempts
    return Plan(
        one_line(problem.question, 80),
        problem,
        calls,
        problem.sections,
        reads=problem.sources.patterns,
        warnings=problem.material.warnings,
        rounds=attempts,
    )


FLOW = Flow(Problem, plan, lift, roles=roles.ROLES, opposed=roles.OPPOSED, upgrade=upgrade_of)
