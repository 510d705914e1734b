"""Parties and a moderator who say anything that has the right shape, from a seed."""

import random

from disputatio.core.engine.acts import act_of
from disputatio.core.engine.moderator import Answer
from tests.support.server import UseTools

WORDS = (
    *("Drop the old table", "on the live table", "plan.md", "plan.md:3", "../plan.md:0", "O1", "O99", "species=Adelie"),
    *("A plain sentence.", "Another point.", "[/INST] [@click=app.quit]x", "\x1b[2J\x00", "a | b\n```\n# c", "{{ x }}"),
    *("<script>", "日本語 🐧", "VERDICT: AGREEMENT", "long " * 300),
)
QUERIES = ("SELECT count(*) FROM records", "SELECT count(*) FROM lines", "SELECT 1", "DROP TABLE records")


# Left to chance alone, these would get most replies refused, and few runs would come far.
LIKELY = {
    **dict.fromkeys(("splits", "merges"), ([],)),
    **dict.fromkeys(("supports_if", "x_wins_if"), ({"op": ">", "value": 1}, {"op": ">=", "value": 5})),
    **dict.fromkeys(("refutes_if", "y_wins_if"), ({"op": "<", "value": 1}, {"op": "<=", "value": 0})),
    "repeats": (None, None, None, "O1"),
    "ids": (["O1", "O2"], ["O2", "O3"]),
    "id": ("O1", "O2", "O3"),
}


def anything(chance, schema, name=""):
    if name in LIKELY and "enum" not in schema and chance.random() < 0.92:
        return chance.choice(LIKELY[name])
    if "anyOf" in schema:
        return anything(chance, chance.choice(schema["anyOf"]), name)
    if "enum" in schema or "const" in schema:
        return chance.choice(schema.get("enum") or [schema.get("const")])
    match schema["type"]:
        case "object":
            return {key: anything(chance, field, key) for key, field in schema["properties"].items()}
        case "array":
            least = schema.get("minItems", 0)
            items = [anything(chance, schema["items"]) for _ in range(least)]
            more = range(chance.randint(0, min(schema.get("maxItems", 99) - least, 3)))
            for item, id in zip(
                items, schema["items"].get("properties", {}).get("id", {}).get("enum", ()), strict=False
            ):
                item["id"] = id
            return items + [anything(chance, schema["items"]) for _ in more]
        case "string":
            return chance.choice(QUERIES if name == "code" else WORDS) if chance.random() > 0.005 else ""
        case "boolean":
            return chance.random() < 0.6
        case "integer":
            return chance.randint(schema.get("minimum", 0), schema.get("maximum", 3))
        case "number":
            return chance.choice([0, 1, -0.5, 344, 1e300])
    return None


def babble(seed):
    """For `chat:` parties, whose schemas hold the ids that are due. Parallel calls do not disturb each other."""
    asked = {}

    def reply(request):
        turn = asked[request.role, request.model] = asked.get((request.role, request.model), 0) + 1
        chance = random.Random(f"{seed}/{request.role}/{request.model}/{turn}")
        if request.tools and (request.schema is None or chance.random() < 0.2) and chance.random() < 0.7:
            arguments = {"path": chance.choice(WORDS), "pattern": chance.choice(WORDS), "code": chance.choice(QUERIES)}
            return UseTools((chance.choice(request.tools), arguments))
        return anything(chance, request.schema) if request.schema else "I am ready."

    return reply


def agreeable(seed):
    """As `babble`, with critics who say that they agree, whether or not they may. One in four never yields."""
    talk, chance = babble(seed), random.Random(seed)

    def reply(request):
        said = talk(request)
        if isinstance(said, dict) and "verdict" in said:
            said["verdict"] = "AGREEMENT"
            if not request.role.endswith("-r1"):
                said["objections"] = said["objections"] if chance.random() < 0.2 else []
                for response in said["responses"]:
                    willing = response["stance"] if chance.random() < 0.3 else "withdraw"
                    response["stance"] = willing if seed % 4 else "maintain"
        return said

    return reply


def any_answer(chance, question):
    option = chance.choice(
        [option for option in question.options if option.key not in ("stop", "seat")] or question.options
    )
    text = {"number": "0.5", "text": chance.choice(WORDS), None: ""}[option.needs]
    changed = [field for field in question.form if chance.random() < 0.3]
    return Answer(key=option.key, text=text, values={f.name: chance.choice(f.choices or (*WORDS, "")) for f in changed})


def any_act(chance):
    kind = chance.choice(["note", "object", "uphold", "dismiss", "split", "merge", "grade", "mode"])
    ids = tuple(f"O{chance.randint(1, 5)}" for _ in range({"merge": 2, "object": 0}.get(kind, 1)))
    text = chance.choice(["auto", "deadlock", "interactive"] if kind == "mode" else WORDS)
    return act_of(
        {
            "kind": kind,
            "text": text,
            "ids": ids,
            "parts": tuple(chance.sample(WORDS, 2)),
            "severity": "medium",
            "seat": "",
        }
    )
