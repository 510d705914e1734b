"""Digests of the conditions of a review. A later one compares them, to tell what it need not pay for again."""

import json
from importlib.metadata import version

from disputatio.core.engine.settings import Settings
from disputatio.core.review.inputs import Inputs
from disputatio.core.review.subject.case import sha256


def _digest(*parts: object) -> str:
    return sha256(json.dumps(parts, sort_keys=True, default=str).encode())[:32]


def versions(inputs: Inputs) -> dict[str, str]:
    """Of both sides of each changed file."""
    files = inputs.change.files if inputs.change else ()
    return {f.path: _digest(f.old_id, f.new_id, f.old_path, f.old_mode, f.new_mode)[:16] for f in files}


def critic_key(inputs: Inputs, settings: Settings) -> str:
    """The same if the same critics had the same charge, and could do as much."""
    critics = [settings.party("critic-r1", seat).label for seat in settings.critics]
    means = settings.model_dump(include={"effort", "role_efforts", "send_secrets"}), inputs.proving is not None
    rules = inputs.change.rules if inputs.change else {}
    return _digest(version("disputatio"), critics, means, inputs.case.charge, inputs.case.material.files, rules)


def review_key(inputs: Inputs, settings: Settings) -> str | None:
    """The same if nothing differs that could change what the parties say. None where that cannot be told."""
    change, proving = inputs.change, inputs.proving
    subject = (change.base_tree, change.head_tree) if change else inputs.case.subject.files
    if not subject or inputs.case.material.outline:
        return None
    parties = {name: party.label for name, party in (settings.seats | settings.roles).items()}
    sandbox = proving and proving.model_dump(exclude={"sandbox": {"head", "staged", "base"}})
    policy = (
        inputs.tolerate,
        inputs.fail_on,
        inputs.critic_only,
        inputs.case.write,
        settings.max_rounds,
        settings.language,
    )
    return _digest(critic_key(inputs, settings), subject, parties, sandbox, policy, inputs.scope, inputs.case.exclude)
