"""The methods, in the order in which they are offered. Nothing else imports one."""

from disputatio.core.method_spec import MethodSpec
from disputatio.core.methods import advocate, debate, discuss, infer, lift, loop

METHODS: dict[str, MethodSpec] = {
    spec.name: spec
    for spec in (
        debate.SPEC,
        discuss.SPEC,
        advocate.SPEC,
        lift.SPEC,
        loop.SPEC,
        infer.SPEC,
    )
}
