"""Readings of a question over an invented schema, and their wording.

`wording` must give the same text as crates/reason/src/wording.rs; both are checked against wordings.jsonl.
"""

import json
import random
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from schema import DATE, FLAG, NUMBER, Edge, Naming, Schema

MASKS = "xyzw"
Hop = tuple[str, bool, str]


class Op(Enum):
    NAMED = auto()
    CLASS = auto()
    ALL = auto()
    HOP = auto()
    IS = auto()
    LINK = auto()
    HAS = auto()
    THAN = auto()
    TOP = auto()


@dataclass(frozen=True)
class Step:
    op: Op
    path: tuple[Edge, ...] = ()
    # For a start, its type. For IS, the subtype.
    type: str = ""
    # Which of the question's names and numbers the step uses.
    slot: int | None = None
    negated: bool = False

    @property
    def counts(self) -> bool:
        return self.op in (Op.THAN, Op.TOP) and bool(self.path) and self.path[-1].end not in (NUMBER, DATE)


Reading = tuple[Step, ...]


@dataclass(frozen=True)
class Labelled:
    """A step in one graph's words."""

    op: Op
    hops: Sequence[Hop] = ()
    kind: str = ""
    masked: bool = False
    negated: bool = False
    counts: bool = False


def labelled(reading: Reading, naming: Naming) -> list[Labelled]:
    def kind(step: Step) -> str:
        return naming.kinds.get(step.type, step.type if step.op in (Op.IS, Op.CLASS) else "")

    return [
        Labelled(s.op, [naming.hop(edge) for edge in s.path], kind(s), s.slot is not None, s.negated, s.counts)
        for s in reading
    ]


def wording(steps: Sequence[Labelled]) -> str:
    """The answer comes first and the start last, as in "salary # of employee [ city y ] with team x"."""
    masks = iter(MASKS)
    head: list[str] = []
    tail: list[str] = []
    for step in steps:
        mask = next(masks) if step.masked else ""
        if step.op in (Op.NAMED, Op.CLASS, Op.ALL):
            head = ["things"] if step.op == Op.ALL else [step.kind, mask]
        elif step.op == Op.HOP:
            label, forward, kind = step.hops[0]
            tail = (["of"] if forward else ["with", label]) + head + tail
            head = [label, "" if kind in label else kind] if forward else [kind or "things"]
        else:
            head += ["[", "not" * step.negated, "top" * (step.op == Op.TOP), "number of" * step.counts]
            head += [f"is {step.kind}" if step.op == Op.IS else path_wording(step)]
            head += ["than" * (step.op == Op.THAN), mask, "]"]
    return " ".join(word for word in head + tail if word)


def path_wording(step: Labelled) -> str:
    hops = step.hops
    if step.op == Op.LINK and len(hops) == 2 and hops[0][0] == hops[1][0] and hops[0][1] and not hops[1][1]:
        return f"same {hops[0][0]} as"
    return " ".join(label if forward else f"{label} of {kind}".strip() for label, forward, kind in hops)


def check_wordings() -> None:
    for case in map(json.loads, Path(__file__).with_name("wordings.jsonl").read_text().splitlines()):
        written = wording([Labelled(**step | {"op": Op[step["op"]]}) for step in case["steps"]])
        if written != case["wording"]:
            raise ValueError(f"the extension would write {case['wording']!r}, not {written!r}")


def end_type(reading: Reading) -> str:
    hops = [step for step in reading if step.op == Op.HOP]
    return hops[-1].path[0].end if hops else reading[0].type


def paths(schema: Schema, start: str, length: int) -> list[tuple[Edge, ...]]:
    found: list[tuple[Edge, ...]] = [(edge,) for edge in schema.edges(start)]
    if length == 2:
        found = [(*path, edge) for path in found for edge in schema.edges(path[0].end)]
    return found


def random_step(schema: Schema, start: str, op: Op, slot: int | None, negated: bool = False) -> Step | None:
    """A step of this kind that the schema allows after `start`, if there is one."""
    if op == Op.IS:
        subtypes = schema.types[start].subtypes if start in schema.types else ()
        return Step(op, type=random.choice(subtypes), negated=negated) if subtypes else None
    if op == Op.TOP and start in (NUMBER, DATE):
        return Step(op)
    options = paths(schema, start, 2 if op not in (Op.HOP, Op.HAS) and random.random() < 0.15 else 1)
    if op in (Op.THAN, Op.TOP):
        counted = random.random() < (0.35 if op == Op.TOP else 0.15)
        ends = set(schema.types) if counted else {NUMBER, DATE}
        options = [path for path in options if path[-1].end in ends and path[0] != path[-1].reverse()]
    elif op == Op.HAS:
        flags = [path for path in options if path[-1].end == FLAG]
        options = flags if flags and random.random() < (0.3 if negated else 0.75) else options
    else:
        options = [path for path in options if path[-1].end != FLAG]
    if not options:
        return None
    return Step(op, random.choice(options), slot=slot if op in (Op.LINK, Op.THAN) else None, negated=negated)
