"""Training examples: a question with its right reading, the steps towards it, and near misses."""

import random
import re
from dataclasses import dataclass, replace

import written
from english import chance, pick
from misses import near_misses
from phrasing import Writer
from readings import MASKS, Op, Reading, Step, end_type, labelled, random_step, wording
from schema import DATE, FLAG, NUMBER, Naming, Relation, Schema, disguised, load

OPENINGS = ("can you tell me", "please", "i need to know", "do you know", "hey", "quick question", "i m wondering")
ENDINGS = ("please", "right now", "in the database", "currently", "exactly", "again", "overall", "in our records")
# The steps after the start, with their weights. H hops; the others restrict, and lower case negates.
NAMED_SHAPES = {
    "H": 16, "HH": 19, "HHH": 20, "HL": 5, "HI": 1.5, "HA": 2, "HN": 2.5, "HT": 4.5, "HTH": 2, "HLH": 1.5, "HHT": 2,
    "HHL": 1, "HNH": 0.7, "Hl": 0.7, "Ha": 0.5, "HaH": 0.4, "HLT": 0.7, "HLL": 0.4, "HHN": 0.5, "HAH": 0.5, "HHHH": 0.4,
    "T": 0.6,
}  # fmt: skip
YES_NO_SHAPES = {"L": 6, "N": 2.5, "I": 1, "A": 1.5, "HL": 1, "H": 1, "HN": 0.5}
CLASS_SHAPES = {
    "": 3, "T": 8, "TH": 3, "N": 4.5, "H": 3.5, "HT": 3, "A": 2.5, "a": 2, "l": 0.7, "NH": 1, "AH": 0.5, "AT": 0.5,
    "NN": 0.3, "NT": 0.4, "THH": 0.4, "HN": 0.7,
}  # fmt: skip
SYLLABLES = [
    first + rest
    for first in "b d f g h k l m n p r s t v w br st th".split()
    for rest in "a e o an el or is un".split()
]
OPS = {"H": Op.HOP, "L": Op.LINK, "I": Op.IS, "A": Op.HAS, "N": Op.THAN, "T": Op.TOP}


@dataclass(frozen=True)
class Candidate:
    question: str
    wording: str
    # It is the whole question.
    complete: bool = False
    # It is on the way to that.
    partial: bool = False


def words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.lower()))


class Invented:
    def __init__(self, vocabulary: list[str]) -> None:
        with_questions = [schema for file in sorted(written.FOLDER.glob("*.txt")) for schema in load(file)]
        self.questions = [written.parse(schema, line) for schema in with_questions for line in schema.questions]
        self.schemas, self.vocabulary = with_questions + load(), vocabulary

    def written(self) -> list[Candidate]:
        question = random.choice(self.questions)
        gold, naming = question.reading, Naming(question.schema)
        if gold[0].op == Op.CLASS and gold[1:] and not naming.typed and gold[1].path and not gold[1].negated:
            gold = (replace(gold[0], op=Op.ALL), *gold[1:])
        names = [name if chance(0.6) else self.name(gold, slot) for slot, name in enumerate(question.names)]
        found = self.candidates(question.schema, naming, gold, question.template, names)
        return self.reworded(found) if chance(0.4) else found

    def reworded(self, found: list[Candidate]) -> list[Candidate]:
        """Swaps a word that the question shares with its reading for a random one, so that it is not learnt by heart."""
        right = next(each for each in found if each.complete)
        shared = [word for word in right.wording.split() if len(word) > 3 and word.removesuffix("s") in right.question]
        shared = [word.removesuffix("s") for word in shared if word not in ("with", "than", "same", "number", "date")]
        if not shared:
            return found
        old, new = re.compile(rf"\b{random.choice(shared)}(?=s?\b)"), random.choice(self.vocabulary)
        return [
            replace(each, question=old.sub(new, each.question), wording=old.sub(new, each.wording)) for each in found
        ]

    def generated(self) -> list[Candidate]:
        schema = random.choice(self.schemas)
        shapes = YES_NO_SHAPES if chance(0.07) else NAMED_SHAPES if chance(0.74) else CLASS_SHAPES
        shape = random.choices(list(shapes), list(shapes.values()))[0]
        if shape in ("HH", "HHH") and chance(0.4):
            # These have the most relations that lead to one type, and so the nearest misses.
            schema = random.choice(self.schemas[-2:])
        if chance(0.25):
            schema = disguised(schema, self.vocabulary)
        naming, yes_no = Naming(schema), shapes is YES_NO_SHAPES
        start = Op.NAMED if shapes is not CLASS_SHAPES else Op.CLASS if naming.typed or not shape else Op.ALL
        gold = next(filter(None, (random_reading(schema, start, shape) for _ in range(20))), None)
        if gold is None:
            return self.generated()
        template = Writer(schema).question(gold, yes_no)
        template = f"{pick(*OPENINGS) * chance(0.05)} {template} {pick(*ENDINGS) * chance(0.06)}"
        return self.candidates(schema, naming, gold, template, [self.name(gold, slot) for slot in range(len(MASKS))])

    def candidates(
        self, schema: Schema, naming: Naming, gold: Reading, template: str, names: list[str]
    ) -> list[Candidate]:
        def candidate(reading: Reading) -> Candidate:
            used = [step.slot for step in reading if step.slot is not None]
            fills = [MASKS[used.index(slot)] if slot in used else name for slot, name in enumerate(names)]
            is_prefix = len(reading) < len(gold) and reading == gold[: len(reading)]
            return Candidate(
                words(template.format(*fills)), wording(labelled(reading, naming)), reading == gold, is_prefix
            )

        found = [candidate(gold)]
        prefixes = [gold[:end] for end in range(1 + (gold[0].op != Op.CLASS), len(gold))]
        found += [candidate(prefix) for prefix in prefixes if prefix == prefixes[-1] or chance(0.5)]
        found += [candidate(miss) for miss in near_misses(schema, gold)]
        place = len(gold) - 1 if chance(0.75) else random.randrange(len(gold))
        if gold[place].path and gold[place].path[-1].forward and chance(0.8 if len(gold) == 2 else 0.4):
            steps = labelled(gold, naming)
            *before, (_, forward, kind) = steps[place].hops
            stranger = random.choice(self.stranger(gold[place].path[-1].relation).nouns)
            steps[place] = replace(steps[place], hops=[*before, (stranger, forward, kind)])
            found.append(Candidate(found[0].question, wording(steps)))
        if gold[0].op == Op.CLASS and schema.types[gold[0].type].subtypes and chance(0.5):
            steps = labelled(gold, naming)
            subtype = random.choice(schema.types[gold[0].type].subtypes)
            steps[0] = replace(steps[0], kind=pick(subtype, f"{random.choice(self.vocabulary)} {steps[0].kind}"))
            found.append(Candidate(found[0].question, wording(steps)))
        if chance(0.12):
            found += self.false_mention(schema, gold, template, naming, found[0])
        unique = {(each.question, each.wording): each for each in reversed(found)}
        return list(unique.values())

    def stranger(self, relation: Relation) -> Relation:
        """A relation from anywhere that is of the same sort but means something else: the nearest fact."""

        def meaning(each: Relation) -> set[str]:
            return {*each.nouns, *each.adjectives, *(verb.base for verb in each.verbs)}

        def sort(each: Relation) -> str:
            return each.object if each.object in (NUMBER, DATE, FLAG) else ""

        others = [each for schema in random.sample(self.schemas, 8) for each in schema.relations]
        unlike = [each for each in others if not meaning(each) & meaning(relation)]
        return random.choice([each for each in unlike if sort(each) == sort(relation)] or unlike)

    def name(self, gold: Reading, slot: int) -> str:
        step = next((step for step in gold if step.slot == slot), None)
        end = step.path[-1].end if step and step.path else step.type if step else ""
        if end in (DATE, "year"):
            return str(random.randrange(1950, 2030))
        if step and (end in (NUMBER, "code") or step.counts) and chance(0.8):
            return str(random.randrange(1, 60) * random.choice([1, 1, 10, 100, 1000]))
        invented = ["".join(random.sample(SYLLABLES, 2)), *random.sample(self.vocabulary, 2)]
        return " ".join(random.sample(invented, random.choice([1, 1, 2, 2])))

    def false_mention(
        self, schema: Schema, gold: Reading, template: str, naming: Naming, right: Candidate
    ) -> list[Candidate]:
        """An ordinary word of the question that happens to be a name in the graph."""
        ordinary = [word for word in template.split() if len(word) > 3 and word.isalpha()]
        edges = [edge.reverse() for edge in schema.edges(end_type(gold)) if edge.end not in (NUMBER, DATE, FLAG)]
        if not ordinary or not edges:
            return []
        edge, word = random.choice(edges), random.choice(ordinary)
        names = [self.name(gold, slot) for slot in range(len(MASKS))]
        question = words(re.sub(rf"\b{word}\b", "x", template, count=1).format(*names))
        reading = (Step(Op.NAMED, type=edge.start, slot=0), Step(Op.HOP, (edge,)))
        return [Candidate(question, wording(labelled(reading, naming)))] if question != right.question else []


def random_reading(schema: Schema, start: Op, shape: str) -> Reading | None:
    kind = random.choice(list(schema.types))
    if start == Op.NAMED and shape[0] == "H" and chance(0.5 if shape[1:2] not in ("", "H") else 0.25):
        kind = random.choice([each.object for each in schema.relations if each.object not in (NUMBER, DATE, FLAG)])
    reading: Reading = (Step(start, type=kind, slot=0 if start == Op.NAMED else None),)
    along_one_type = shape.startswith("HH") and chance(0.3)
    for place, letter in enumerate(shape):
        slot = sum(step.slot is not None for step in reading)
        step = random_step(schema, end_type(reading), OPS[letter.upper()], slot, letter.islower())
        if letter == "H" and place < len(shape) - 1:
            onward = [edge for edge in schema.edges(end_type(reading)) if edge.end in schema.types]
            if along_one_type:
                onward = [edge for edge in onward if edge.forward and edge.start == edge.end] or onward
            elif shape[place + 1] != "H":
                onward = [edge for edge in onward if not edge.forward] * 3 + onward
            if onward and (along_one_type or chance(0.5 if start != Op.NAMED else 0.85)):
                step = Step(Op.HOP, (random.choice(onward),))
        if (
            letter == "H"
            and reading[-1].op == Op.HOP
            and reading[-1].path[0].start in schema.types
            and chance(0.25 * (not along_one_type))
        ):
            back = reading[-1].path[0].reverse()
            step = Step(Op.HOP, (back,)) if back.start not in (NUMBER, DATE) else step
        if letter == "L" and reading[-1].op == Op.HOP and end_type(reading) in schema.types and chance(0.15):
            step = Step(Op.LINK, (reading[-1].path[0].reverse(),), slot=slot)
        if step is None or (step.op != Op.HOP and step in reading):
            return None
        reading += (step,)
    return reading
