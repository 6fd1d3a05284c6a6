"""Freely worded questions, each under its schema in written/. `written.py FILE` checks a file.

    How many {1 Leeds} couriers drive for {0 Parcelo}? => @firm <courier.employer [= >city]

A name or a number is written {SLOT text}. Slots count from 0, in the order in which the reading uses them. A reading is
a start and then steps, each from the nodes before it. A relation is known by its first noun.

    @type             the named thing or value of this type; takes a slot
    type              everything of this type
    >noun             follow a relation
    <type.noun        follow a relation of that type backwards
    [= path]          those from which one or two hops lead to the name, number or date; takes a slot
    [than path]       those whose number, date or count of ends compares with the slot's; takes a slot
    [top path]        those with the highest or lowest such measure; [top] is the extreme of the values themselves
    [has path]        those that have one hop at all, or whose flag is set
    [is subtype]
    [not ...]         negates =, than, has or is

A count, a sum, an average and a yes/no question have the reading of the set that they ask about.
"""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

from readings import MASKS, Op, Reading, Step, end_type
from schema import DATE, FLAG, NUMBER, Edge, Schema, load

FOLDER = Path(__file__).with_name("written")
CONDITIONS = {"=": Op.LINK, "than": Op.THAN, "top": Op.TOP, "has": Op.HAS, "is": Op.IS}
PATH_LENGTHS = {Op.LINK: (1, 2), Op.THAN: (1, 2), Op.TOP: (0, 1, 2), Op.HAS: (1,)}
SLOT = re.compile(r"\{(\d) ([^{}]+)\}")


@dataclass(frozen=True)
class Question:
    schema: Schema
    # With {0}, {1} and so on for the names.
    template: str
    names: list[str]
    reading: Reading


def parse(schema: Schema, line: str) -> Question:
    text, notation = line.split(" => ")
    reading, slots = parse_reading(schema, notation), sorted(SLOT.findall(text))
    if [int(slot) for slot, _ in slots] != [step.slot for step in reading if step.slot is not None]:
        raise ValueError("the question's slots are not those of the reading")
    if len(slots) > len(MASKS) or re.search("[{}]", SLOT.sub("", text)):
        raise ValueError("too many slots, or a stray brace")
    return Question(schema, SLOT.sub(r"{\1}", text), [name for _, name in slots], reading)


def parse_reading(schema: Schema, notation: str) -> Reading:
    start, *steps = re.findall(r"\[[^\]]*\]|[<>]?[^<>\[\]\s][^<>\[\]]*", notation)
    kind, is_named = start.strip().removeprefix("@"), start.startswith("@")
    if not (schema.edges(kind) and steps if is_named else kind in schema.types):
        raise ValueError(f"cannot start from {start!r}")
    reading: Reading = (Step(Op.NAMED, type=kind, slot=0) if is_named else Step(Op.CLASS, type=kind),)
    for step in steps:
        slot, here = sum(each.slot is not None for each in reading), end_type(reading)
        is_condition = step.startswith("[")
        reading += (
            condition(schema, here, step[1:-1], slot) if is_condition else Step(Op.HOP, path(schema, here, step)),
        )
    return reading


def condition(schema: Schema, start: str, text: str, slot: int) -> Step:
    word, _, rest = text.removeprefix("not ").partition(" ")
    op, negated = CONDITIONS[word], text.startswith("not ")
    if op == Op.IS:
        if rest not in schema.types[start].subtypes:
            raise ValueError(f"{rest!r} is no subtype of {start!r}")
        return Step(op, type=rest, negated=negated)
    edges = path(schema, start, rest)
    end = edges[-1].end if edges else start
    if len(edges) not in PATH_LENGTHS[op] or (end == FLAG and op != Op.HAS) or not (edges or end in (NUMBER, DATE)):
        raise ValueError(f"[{text}] cannot take this path")
    return Step(op, edges, slot=slot if op in (Op.LINK, Op.THAN) else None, negated=negated)


def path(schema: Schema, start: str, text: str) -> tuple[Edge, ...]:
    edges: list[Edge] = []
    for hop in map(str.strip, re.findall(r"[<>][^<>]+", text)):
        known = {notation(edge): edge for edge in schema.edges(edges[-1].end if edges else start)}
        if hop not in known:
            raise ValueError(f"{hop!r} is not one of {', '.join(known)}")
        edges.append(known[hop])
    return tuple(edges)


def notation(edge: Edge) -> str:
    return f">{edge.relation.nouns[0]}" if edge.forward else f"<{edge.end}.{edge.relation.nouns[0]}"


def check(file: Path) -> None:
    lines = [(schema, line) for schema in load(file) for line in schema.questions]
    for schema, line in lines:
        try:
            parse(schema, line)
        except (ValueError, KeyError) as error:
            print(f"{line}\n    {error!r}")
    print(f"{len(lines)} questions")


if __name__ == "__main__":
    check(Path(sys.argv[1]))
