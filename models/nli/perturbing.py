"""Invents claims that are close to a source, and mostly false. A model labels them, so a true one does no harm."""

import random
import re

from server import Claim

NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
NAME = re.compile(r"\b[A-Z][a-z]{2,}\b")
LONG_WORD = re.compile(r"\b[a-z]{5,}\b")
AUXILIARY = re.compile(r"\b(?:is|are|was|were|has|have|had|will|can|does|did)(?: not)?(?= )")
SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+")
FEWEST_WORDS = 4


def invented_claims(source: str, claims: list[Claim]) -> list[str]:
    """A perturbed copy of each claim and of two sentences of their premises, and one such sentence as it is."""
    sentences = [sentence for claim in claims for sentence in SENTENCE_BREAK.split(claim.premise)]
    sentences = [sentence for sentence in dict.fromkeys(sentences) if len(sentence.split()) >= FEWEST_WORDS]
    quoted = random.sample(sentences, min(3, len(sentences)))
    originals = [claim.checked_as for claim in claims] + quoted[1:]
    return quoted[:1] + [perturbed(text, source) for text in originals]


def perturbed(text: str, source: str) -> str:
    kind = random.choice([NUMBER, NAME, LONG_WORD, AUXILIARY])
    changed = negated(text) if kind is AUXILIARY else swapped(text, kind, source)
    return changed or shortened(text)


def swapped(text: str, kind: re.Pattern[str], source: str) -> str | None:
    """The new word is from the source, so that its mere presence there does not pass for support."""
    places = list(kind.finditer(text))
    others = [word for word in kind.findall(source) if word not in text]
    return replaced(random.choice(places), random.choice(others)) if places and others else None


def negated(text: str) -> str | None:
    places = list(AUXILIARY.finditer(text))
    if not places:
        return None
    place = random.choice(places)
    return replaced(place, place[0].removesuffix(" not") if place[0].endswith(" not") else f"{place[0]} not")


def shortened(text: str) -> str:
    """Mostly as true as the whole, so that not every change is a fault."""
    words = text.split()
    return " ".join(words[: max(FEWEST_WORDS, len(words) * 2 // 3)]).rstrip(".,;:") + "."


def replaced(place: re.Match[str], replacement: str) -> str:
    return place.string[: place.start()] + replacement + place.string[place.end() :]
