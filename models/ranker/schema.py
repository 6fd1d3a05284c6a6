"""Invented schemas, and the many ways in which a real graph might name their parts."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from english import Verb, chance, plural

NUMBER, DATE, FLAG = "number", "date", "flag"
QUALIFIERS = {NUMBER: ("number of _", "num _", "_ count", "total _", "max _", "_ value"), DATE: ("date of _", "_ at")}
SCHEMAS = Path(__file__).with_name("schemas.txt")


@dataclass(frozen=True)
class Type:
    words: tuple[str, ...]
    subtypes: tuple[str, ...] = ()
    is_person: bool = False


@dataclass(frozen=True)
class Relation:
    subject: str
    # A type, a kind of plain value, NUMBER, DATE or FLAG.
    object: str
    nouns: tuple[str, ...]
    verbs: tuple[Verb, ...] = ()
    prepositions: tuple[str, ...] = ()
    adjectives: tuple[str, ...] = ()
    units: tuple[str, ...] = ()


@dataclass(frozen=True)
class Edge:
    relation: Relation
    forward: bool = True

    @property
    def start(self) -> str:
        return self.relation.subject if self.forward else self.relation.object

    @property
    def end(self) -> str:
        return self.relation.object if self.forward else self.relation.subject

    def reverse(self) -> "Edge":
        return Edge(self.relation, not self.forward)


@dataclass
class Schema:
    types: dict[str, Type]
    relations: list[Relation]
    # Lines of "question => reading": see written.py.
    questions: list[str] = field(default_factory=list)

    def edges(self, start: str) -> list[Edge]:
        both_ways = [Edge(relation, forward) for relation in self.relations for forward in (True, False)]
        return [edge for edge in both_ways if edge.start == start and start not in (NUMBER, DATE, FLAG)]

    def is_person(self, name: str) -> bool:
        return name in self.types and self.types[name].is_person


def disguised(schema: Schema, vocabulary: list[str]) -> Schema:
    """With some nouns replaced by random words, as the words of a real graph are mostly new to the model."""

    def renamed(relation: Relation) -> Relation:
        noun = " ".join(random.sample(vocabulary, random.choice([1, 1, 2])))
        return replace(relation, nouns=(noun,), verbs=(), adjectives=())

    types = {
        name: replace(kind, words=(random.choice(vocabulary),)) if chance(0.7) and not kind.is_person else kind
        for name, kind in schema.types.items()
    }
    return Schema(types, [renamed(relation) if chance(0.3) else relation for relation in schema.relations])


class Naming:
    """One graph's labels for a schema."""

    def __init__(self, schema: Schema) -> None:
        typed = chance(0.5)
        self.kinds = {name: usual(kind.words) for name, kind in schema.types.items() if typed}
        if chance(0.4):
            self.kinds = {name: plural(kind) for name, kind in self.kinds.items()}
        self.typed = typed
        self.kinds |= {NUMBER: "#", DATE: DATE}
        self.predicates: dict[Relation, tuple[str, bool]] = {}
        for relation in schema.relations:
            names = list(predicate_names(relation, relation.object in schema.types))
            taken = {name for other, (name, _) in self.predicates.items() if other.subject == relation.subject}
            self.predicates[relation] = random.choice([name for name in names if name[0] not in taken] or names)

    def hop(self, edge: Edge) -> tuple[str, bool, str]:
        """The predicate's label, whether the hop follows the stored direction, and the kind that it reaches."""
        label, stored_forward = self.predicates[edge.relation]
        return label, edge.forward == stored_forward, self.kinds.get(edge.end, "")


def usual(words: tuple[str, ...]) -> str:
    return words[0] if chance(0.4) else random.choice(words)


def predicate_names(relation: Relation, reversible: bool) -> Iterator[tuple[str, bool]]:
    """Labels, each with whether it runs from the subject to the object."""
    noun = usual(relation.nouns)
    if relation.object == FLAG:
        yield noun, True
        return
    yield from [(noun, True)] * 4
    yield (f"{relation.subject} {noun}" if chance(0.4) else plural(noun)), True
    if reversible and relation.subject != relation.object and noun == relation.object:
        yield random.choice([(relation.subject, False), (f"{relation.subject} of", True), (f"in {noun}", True)])
    elif reversible and chance(0.4):
        yield f"{noun} of", False
    elif chance(0.3):
        yield random.choice(QUALIFIERS.get(relation.object, ("_ name", "_ code", "main _"))).replace("_", noun), True
    if relation.units:
        yield from [(f"{noun} {random.choice(relation.units)}", True)] * 2
    if not relation.verbs or relation.object == NUMBER:
        return
    verb = random.choice(relation.verbs)
    active = random.choice([verb.present, verb.past])
    if relation.object == DATE:
        yield f"{verb.participle} {random.choice(['on', 'at', 'in', 'date', 'year'])}", True
    elif verb.voice == "<":
        yield from [(f"{verb.participle} by", True)] * 3
        if reversible:
            yield from [(active, False), (f"{noun} of", False)]
    else:
        yield from [(active if verb.voice == ">" else verb.participle, True)] * 3
    if noun not in verb.participle:
        yield f"{random.choice(verb.participle.split())} {random.choice([noun, plural(noun)])}", True


def paragraphs(path: Path) -> list[list[str]]:
    return [text.splitlines() for text in path.read_text().strip().split("\n\n") if not text.startswith("#")]


def load(path: Path = SCHEMAS) -> list[Schema]:
    attributes = [parse_relation(line) for line in paragraphs(SCHEMAS)[0]]
    common = {each.nouns[0] if each.object in (NUMBER, DATE) else each.object: each for each in attributes}
    schemas = []
    for lines in paragraphs(path)[path == SCHEMAS :]:
        schema = Schema({}, [])
        for line in lines:
            if " => " in line:
                schema.questions.append(line)
            elif " + " in line:
                subject, names = line.split(" + ")
                schema.relations += [replace(common[name], subject=subject) for name in names.split()]
            elif " ? " in line:
                subject, flags = line.split(" ? ")
                schema.relations += [Relation(subject, FLAG, (flag,)) for flag in items(flags)]
            elif ":" in line:
                schema.relations.append(parse_relation(line))
            else:
                words, _, subtypes = line.lstrip("*").partition("/")
                schema.types[items(words)[0]] = Type(items(words), items(subtypes), line.startswith("*"))
        schemas.append(schema)
    return schemas


def parse_relation(line: str) -> Relation:
    head, *lists = line.split(":")
    second, third, fourth = (items(text) for text in [*lists, "", ""][:3])
    for sign, kind in (" # ", NUMBER), (" @ ", DATE):
        if sign in head:
            subject, nouns = head.split(sign)
            return Relation(subject, kind, items(nouns), tuple(map(Verb.parse, second)), (), third, fourth)
    subject, target = head.strip().split(" > ")
    return Relation(subject, target, second, tuple(map(Verb.parse, third)), fourth)


def items(text: str) -> tuple[str, ...]:
    return tuple(item.strip() for item in text.split(",") if item.strip())
