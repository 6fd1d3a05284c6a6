"""Writes a question for a reading. A slot is written as {0}, {1} and so on."""

import random
from dataclasses import dataclass, field

from english import chance, degrees, pick, plural
from readings import Op, Reading, Step, end_type
from schema import DATE, FLAG, NUMBER, Edge, Schema

MORE = ("more than", "over", "above", "less than", "under", "below", "at least", "at most", "greater than", "between")
MOST = ("highest", "highest", "lowest", "largest", "biggest", "smallest", "greatest", "maximum", "minimum", "top")
LATEST = ("earliest", "latest", "most recent", "first", "last")


@dataclass
class Phrase:
    """A noun phrase in parts, so that a question can be built around any of them."""

    noun: str
    before: list[str] = field(default_factory=list)
    # Each modifier as it follows the noun, and as a sentence's predicate.
    after: list[tuple[str, str]] = field(default_factory=list)
    # Whole questions that ask for just this phrase.
    questions: list[str] = field(default_factory=list)
    # A form without an article, such as "x s boss".
    bare: str = ""

    def body(self, skip_last: bool = False) -> str:
        modifiers = self.after[:-1] if skip_last else self.after
        return " ".join([*self.before, self.noun, pick(" ", " ", " and ").join(text for text, _ in modifiers)])

    def text(self) -> str:
        return self.bare or f"{pick('the', 'the', 'the', '')} {self.body()}"


class Writer:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    def question(self, reading: Reading, yes_no: bool) -> str:
        if yes_no and reading[-1].op not in (Op.HOP, Op.TOP) and reading[0].op == Op.NAMED:
            return invert(self.phrase(reading[:-1]).text(), self.modifier(reading[-1], True)[1])
        if reading[0].op == Op.NAMED and reading[1].op == Op.TOP and len(reading) == 2:
            choice = (
                self.modifier(reading[1], True)[1]
                .replace("est ", pick("est ", "er "))
                .replace("most", pick("most", "more"))
            )
            return f"{pick('which', 'who', 'which one')} {choice} {{0}}" if chance(0.6) else f"which of {{0}} {choice}"
        phrase, end = self.phrase(reading), end_type(reading)
        if yes_no:
            return f"{pick('is there any', 'are there any', 'do we have any', 'is there a')} {phrase.body()}"
        single = any(step.op == Op.TOP for step in reading[-2:])
        if end == NUMBER and not single and any(step.op != Op.HOP or not step.path[0].forward for step in reading[1:]):
            aggregate = pick("average", "average", "mean", "total", "total", "combined", "sum of", "avg", "")
            summed = pick("in total", "on average", "altogether", "combined")
            if phrase.questions and chance(0.3):
                return f"{random.choice(phrase.questions)} {summed}"
            return f"{pick('what is the', 'what s the', '', 'give me the')} {aggregate} {phrase.body()}"
        split = f"{phrase.body(skip_last=True)} {phrase.after[-1][1]}" if phrase.after and phrase.after[-1][1] else ""
        if end not in (NUMBER, DATE) and not single and chance(0.22 if len(reading) > 1 else 0.75):
            if split and chance(0.6):
                return f"how many {pick('', '', '', 'different')} {split}"
            counts = ("how many _", "how many _ are there", "how many _ do we have", "number of _", "count the _")
            return pick(*counts, "what is the total number of _", "how many _ exist").replace("_", phrase.body())
        who = self.schema.is_person(end)
        if phrase.questions and chance(0.5):
            return random.choice(phrase.questions)
        if split and len(phrase.after) == 1 and not phrase.before and not who and chance(0.15):
            return f"what {phrase.after[-1][1]}"
        if split and chance(0.6):
            return (
                f"who {phrase.after[-1][1]}"
                if who and len(phrase.after) == 1 and not phrase.before and chance(0.5)
                else f"{pick('which', 'what')} {split}"
            )
        wh = "who" if who and chance(0.75) else "what"
        frames = (f"{wh} is _", f"{wh} is _", f"{wh} are _", f"{wh} s _", f"{wh} was _", "_", "list _", "show me _")
        rarer = ("name _", "find _", "give me _", "tell me _", "what is the name of _", "which is _", "list all _")
        if end in self.schema.types and chance(0.06):
            return f"{pick('what are the', 'the', '')} {pick('names', 'name' if who else 'titles')} of {phrase.text()}"
        return pick(*frames, pick(*rarer), pick(*rarer)).replace("_", phrase.text())

    def phrase(self, reading: Reading) -> Phrase:
        start, *steps = reading
        if start.op == Op.NAMED:
            name = f"{{{start.slot}}}"
            if start.type in self.schema.types and chance(0.2):
                kind = self.noun(start.type, False)
                name = pick(f"the {kind} {name}", f"{kind} {name}", f"the {name} {kind}")
            phrase = Phrase(name, bare=name)
        else:
            phrase = Phrase(self.noun(start.type, not steps or steps[-1].op != Op.TOP))
        while steps:
            step = steps.pop(0)
            if step.op != Op.HOP:
                self.restrict(phrase, step, end_type(reading[: len(reading) - len(steps)]))
            elif step == reading[1] and start.op != Op.NAMED and step.path[0].forward and chance(0.4):
                phrase = Phrase(plural(random.choice(step.path[0].relation.nouns)))
            elif steps and steps[0].op == Op.HOP and steps[0].path[0] == step.path[0].reverse() and chance(0.75):
                phrase = self.sharing(steps.pop(0).path[0], phrase.text())
            else:
                phrase = self.hop(step.path[0], phrase.text())
        return phrase

    def noun(self, name: str, many: bool) -> str:
        if name in self.schema.types:
            word = random.choice(self.schema.types[name].words)
        else:
            word = random.choice(next(each.nouns for each in self.schema.relations if each.object == name))
        return plural(word) if many else word

    def hop(self, edge: Edge, inner: str) -> Phrase:
        relation, many = edge.relation, chance(0.3 if edge.forward else 0.8)
        noun = random.choice(relation.nouns)
        if edge.end in (NUMBER, DATE):
            return Phrase(noun, [], [(f"{pick('of', 'of', 'for')} {inner}", "")], measure_questions(edge, inner))
        if edge.forward and chance(0.6 if relation.verbs else 1):
            noun = plural(noun) if many else noun
            phrase = Phrase(noun, [], [(f"{pick('of', 'of', 'of', 'of', 'for', 'in')} {inner}", f"does {inner} have")])
            if len(inner.split()) <= 5 and inner.split()[-1] not in ("in", "to") and chance(0.5):
                phrase.bare = f"{inner} {pick('s', 's', 's', '')} {noun}"
            if not self.schema.is_person(edge.end):
                phrase.questions.append(f"what {pick('', '', 'kind of', 'type of')} {noun} is {inner}")
        else:
            phrase = Phrase(self.noun(edge.end, many), [], [self.relative(edge.reverse(), inner)])
            if not edge.forward and inner.startswith("{") and inner.endswith("}") and chance(0.2):
                phrase.before, phrase.after = [f"{inner} {'s' * (edge.start in self.schema.types and chance(0.5))}"], []
        if edge.forward and relation.verbs and chance(0.6):
            verb = random.choice(relation.verbs)
            stem = (verb.participle if verb.voice == "=" else verb.base).split()
            if verb.voice == "<":
                wh = "who" if self.schema.is_person(edge.end) else pick("who", "what")
                phrase.questions += [f"{wh} {pick(verb.present, verb.past)} {inner}"] * 2
            elif len(stem) > 1 and stem[-1] in ("in", "at", "from", "to", "for", "over", "by"):
                wh = {"year": "when", "term": "when", "season": "when", "reason": pick("why", "how")}.get(
                    edge.end, "where"
                )
                auxiliary = pick("is", "was") if verb.voice == "=" else pick("does", "did")
                if not self.schema.is_person(edge.end):
                    phrase.questions += [f"{wh} {auxiliary} {inner} {' '.join(stem[:-1])}"] * 2
            else:
                phrase.questions.append(f"{inner} {verb.present} {pick('what', 'which ' + noun)}")
            wh = "who" if self.schema.is_person(edge.end) and chance(0.6) else f"{pick('which', 'what')} {noun}"
            ending = {
                "<": f"{pick('was', 'were')} {verb.participle} by",
                "=": f"{pick('was', 'are')} {verb.participle}",
            }
            phrase.questions.append(f"{inner} {ending.get(verb.voice, verb.base)} {wh}")
        return phrase

    def relative(self, edge: Edge, other: str) -> tuple[str, str]:
        """Says of the edge's start that the edge leads to `other`: after a noun, and as a predicate."""
        relation, noun = edge.relation, random.choice(edge.relation.nouns)
        that = "who" if self.schema.is_person(edge.start) and chance(0.6) else pick("that", "which")
        be = pick("is", "are", "was", "were")
        if relation.prepositions and edge.forward and chance(0.35):
            place = f"{random.choice(relation.prepositions)} {other}"
            return place, f"{be} {pick('', '', 'there')} {place}"
        if not relation.verbs or chance(0.2):
            if not edge.forward:
                return f"{that} {be} the {noun} of {other}", f"{be} {pick('the', 'a')} {noun} of {other}"
            having = pick(f"{other} as {pick('', 'its', 'their')} {noun}", f"{pick('', 'the')} {noun} {other}")
            having = pick(having, having, f"{other} {noun}")
            return pick(f"whose {noun} is {other}", f"with {having}"), f"{pick('has', 'have')} {having}"
        verb = random.choice(relation.verbs)
        active = pick(verb.present, verb.past, verb.base)
        if verb.voice == "=":
            if edge.forward:
                return f"{pick('', '', f'{that} {be}')} {verb.participle} {other}", f"{be} {verb.participle} {other}"
            return f"{pick('', that)} {other} {be} {verb.participle}", f"{be} {other} {verb.participle}"
        if (verb.voice == ">") == edge.forward:
            return f"{pick(f'{that} {active}', f'{that} {active}', verb.gerund)} {other}", f"{active} {other}"
        fronted = pick(*[f"{pick('does', 'did', 'do')} {other} {verb.base}"] * 2, f"has {other} {verb.participle}")
        if " " in verb.base or chance(0.4):
            return f"{pick('', that)} {other} {active}", fronted
        passive = f"{verb.participle} by {other}"
        return f"{pick('', '', f'{that} {be}')} {passive}", pick(fronted, f"{be} {passive}")

    def sharing(self, back: Edge, inner: str) -> Phrase:
        """Two hops, along one relation and back."""
        noun, kinds = random.choice(back.relation.nouns), self.noun(back.end, True)
        if not back.forward:
            clause = same(noun, inner)
            return Phrase(
                f"{pick('', '', 'other')} {kinds}",
                [],
                [(f"that {clause}", clause)],
                [f"the {noun} of {inner} is also the {noun} of which {kinds}"],
            )
        things = self.noun(back.start, True)
        done = random.choice([verb.past for verb in back.relation.verbs if verb.voice == "<"] or [f"were {noun} of"])
        clause = pick(
            f"{done} {things} {pick('together with', 'alongside', 'with')} {inner}",
            f"{done} the same {things} as {inner}",
            f"co {done} with {inner}",
        )
        if chance(0.25):
            return Phrase(f"{pick('co', 'fellow')} {plural(noun)}", [], [(f"of {inner}", "")])
        return Phrase(kinds, [], [(f"that {clause}", clause)])

    def restrict(self, phrase: Phrase, step: Step, kind: str) -> None:
        phrase.bare, phrase.questions = "", []
        relation = step.path[-1].relation if step.path else None
        if relation is None and step.op == Op.TOP:
            phrase.before.insert(0, pick(*(MOST if kind == NUMBER else LATEST)))
        elif step.op == Op.IS and not step.negated and chance(0.7):
            phrase.noun = plural(step.type)
        elif relation and relation.object == FLAG and chance(0.6):
            phrase.before.append(f"{'non' * step.negated} {relation.nouns[0]}")
        elif step.op == Op.LINK and not step.negated and step.path[-1].end not in self.schema.types and chance(0.3):
            phrase.before.append(f"{{{step.slot}}}")
        elif relation and step.op == Op.TOP and relation.adjectives and len(step.path) == 1 and chance(0.45):
            phrase.before.insert(0, f"{pick('', '', '', '', '3', 'second')} {degrees(pick(*relation.adjectives))[1]}")
        else:
            phrase.after.append(self.modifier(step, False))

    def modifier(self, step: Step, of_one: bool) -> tuple[str, str]:
        after, predicate = self.positive_modifier(step, of_one)
        if not step.negated:
            return after, predicate
        if step.op == Op.HAS and step.path[0].end != FLAG and chance(0.6):
            what = self.counted_noun(step.path[0], chance(0.5))
            return pick(f"without {pick('', 'a', 'any')} {what}", f"with no {what}"), f"have no {what}"
        first, _, rest = predicate.partition(" ")
        if first in ("is", "are", "was", "were", "does", "did", "do"):
            predicate = f"{first} {pick('not', 'not', 'never')} {rest}"
        else:
            predicate = f"{pick('do not', 'don t', 'never', 'did not')} {predicate}"
        return f"that {predicate}", predicate

    def counted_noun(self, edge: Edge, many: bool = True) -> str:
        if edge.forward:
            noun = random.choice(edge.relation.nouns)
            return plural(noun) if many else noun
        return self.noun(edge.end, many)

    def positive_modifier(self, step: Step, of_one: bool) -> tuple[str, str]:
        slot = f"{{{step.slot}}}"
        if step.op == Op.IS:
            return f"that are {plural(step.type)}", f"is a {step.type}" if of_one else f"are {plural(step.type)}"
        first, last = step.path[0], step.path[-1]
        if last.end == FLAG:
            state = f"{pick('is', 'are')} {pick('', '', 'still', 'marked as')} {last.relation.nouns[0]}"
            return f"that {state}", state
        if len(step.path) == 2 and step.op == Op.LINK and first.forward and last == first.reverse():
            clause = same(random.choice(first.relation.nouns), slot)
            return f"that {clause}", clause
        if len(step.path) == 2:
            inner = Phrase(self.noun(first.end, step.op == Op.TOP))
            if step.op == Op.TOP and last.end == NUMBER and chance(0.7):
                what = f"the {pick(*MOST)} {pick('total', 'average', '')} {pick(inner.noun, '')}"
                what = f"{what} {random.choice(last.relation.nouns)}"
                return f"with {what}", f"has {what}"
            self.restrict(inner, Step(step.op, (last,), slot=step.slot), first.end)
            return self.relative(first, f"{pick('a', 'the')} {inner.body()}")
        if last.end in (NUMBER, DATE) and step.op != Op.HAS:
            return measure_modifier(step, slot)
        if step.op == Op.LINK:
            return self.relative(last, slot)
        amount = {
            Op.HAS: pick("a", "any", "at least one", "some"),
            Op.THAN: f"{pick('more than', 'at least', 'fewer than', 'over', 'exactly')} {slot}",
            Op.TOP: pick("the most", "the most", "the most", "the fewest", "most", f"the {pick(*MOST)} number of"),
        }[step.op]
        if step.op == Op.TOP and first.start not in self.schema.types and chance(0.6):
            common = f"{pick('is', 'appears')} {pick('most common', 'most frequent', 'most often', 'the rarest')}"
            return f"that {common}", f"{common} {pick('', 'among ' + self.noun(last.end, True))}"
        if last.relation.verbs and last.end in self.schema.types and chance(0.6):
            return self.relative(last, f"{amount} {self.noun(last.end, True)}")
        what = f"{amount} {self.counted_noun(last)}"
        return f"with {what}", f"{pick('has', 'have')} {what}"


def same(noun: str, other: str) -> str:
    return pick(
        f"have the same {noun} as {other}",
        f"share the same {noun} with {other}",
        f"share {pick('a ' + noun, plural(noun))} with {other}",
        f"have a {noun} in common with {other}",
    )


def invert(subject: str, predicate: str) -> str:
    first, _, rest = predicate.partition(" ")
    if "the same" in predicate and chance(0.5):
        shared, _, other = predicate.rpartition(" ")
        return f"do {subject} and {other} {shared.rpartition(' ')[0]}"
    if first in ("is", "are", "was", "were"):
        return f"{pick('is', 'was')} {subject} {rest}"
    if first in ("does", "did", "do") or first == "has" and rest.startswith("{"):
        return f"{predicate} {subject}"
    return f"{pick('does', 'did')} {subject} {'have' if first == 'has' else first} {rest}"


def measure_questions(edge: Edge, inner: str) -> list[str]:
    relation, questions = edge.relation, []
    for verb in relation.verbs:
        wh = pick("when", "when", "when", "what year", "on what date") if edge.end == DATE else pick("how much", "what")
        if relation.units and chance(0.3):
            wh = f"how many {random.choice(relation.units)}"
        passive = verb.voice == "="
        questions.append(
            f"{wh} was {inner} {verb.participle}" if passive else f"{wh} {pick('does', 'did')} {inner} {verb.base}"
        )
    if edge.end == NUMBER:
        questions += [f"how {adjective} is {inner}" for adjective in relation.adjectives[:2] * 2]
        questions += [f"how many {noun} does {inner} have" for noun in relation.nouns if noun.endswith("s")]
    return questions


def measure_modifier(step: Step, slot: str) -> tuple[str, str]:
    """Compares a number or a date with the slot, or picks its extreme."""
    relation, is_date = step.path[0].relation, step.path[0].end == DATE
    noun, unit = random.choice(relation.nouns), pick("", "", *relation.units)
    if step.op == Op.TOP:
        amount = pick("first", "last", "most recently", "earliest") if is_date else pick("the most", "the least")
        having = f"the {pick(*(LATEST if is_date else (*MOST, 'most')))} {noun}"
    elif is_date:
        amount = (
            f"{pick('in', 'in', 'on', 'during') if step.op == Op.LINK else pick('before', 'after', 'since')} {slot}"
        )
        having = f"a {noun} {amount}"
    else:
        amount = f"{pick('', 'exactly') if step.op == Op.LINK else pick(*MORE)} {slot} {unit}"
        having = pick(f"a {noun} {pick('of', '')} {amount}", f"{amount} {noun if not unit else ''}")
        if step.op == Op.THAN and chance(0.2):
            having = f"{pick('a higher', 'a lower', 'more', 'a bigger')} {noun} than {slot}"
    if relation.adjectives and step.op != Op.LINK and chance(0.35):
        comparative, superlative = degrees(random.choice(relation.adjectives))
        state = (
            f"is the {superlative}" if step.op == Op.TOP else f"{pick('is', 'are')} {comparative} than {slot} {unit}"
        )
        return pick(f"that {state}", state.partition(" ")[2] if step.op == Op.THAN else f"that {state}"), state
    if relation.verbs and chance(0.8 if is_date else 0.45):
        verb = random.choice(relation.verbs)
        if verb.voice == "=":
            return f"{verb.participle} {amount}", f"{pick('was', 'were', 'is')} {verb.participle} {amount}"
        action = f"{pick(verb.past, verb.present, verb.base)} {amount}"
        return pick(f"that {action}", f"{verb.gerund} {amount}"), action
    if is_date and step.op != Op.TOP and chance(0.5):
        return amount, f"were {pick('', 'there')} {amount}"
    return f"with {having}", f"{pick('has', 'have')} {having}"
