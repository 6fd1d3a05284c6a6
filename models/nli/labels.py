"""Derives claims' labels from their response's: True is supported, False is not, and None is unknown."""

import re
from typing import NotRequired, TypedDict

from server import Claim


class Row(TypedDict):
    source: str
    response: str
    hallucinated: bool
    question: NotRequired[str]
    # The stretches of the response that the benchmark's annotators marked.
    unsupported: NotRequired[list[str]]


def claim_labels(row: Row, claims: list[Claim], all_rows: list[Row]) -> list[bool | None]:
    if not row["hallucinated"]:
        return [True] * len(claims)
    labels = by_marks(row, claims) if "unsupported" in row else by_faithful_versions(row, claims, all_rows)
    unsupported = [claim.written for claim, label in zip(claims, labels, strict=True) if label is False]
    # A true claim that is read together with a false one is no example of either.
    return [
        None if label and any(text in claim.checked_as for text in unsupported) else label
        for claim, label in zip(claims, labels, strict=True)
    ]


def by_marks(row: Row, claims: list[Claim]) -> list[bool | None]:
    """Marks have no positions, so one whose text recurs leaves in doubt the claims that hold only some of its places."""
    places_of_marks = [list(re.finditer(re.escape(mark), row["response"])) for mark in row["unsupported"] if mark]

    def label(claim: Claim) -> bool | None:
        overlaps = [
            [place.start() < claim.end and claim.start < place.end() for place in places]
            for places in places_of_marks
            if places
        ]
        if any(map(all, overlaps)):
            return False
        return None if any(map(any, overlaps)) else True

    return [label(claim) for claim in claims]


def by_faithful_versions(row: Row, claims: list[Claim], all_rows: list[Row]) -> list[bool | None]:
    """The response is a small edit of a summary, so the fault is in the claims that no faithful version has."""
    versions = [
        other["response"] for other in all_rows if not other["hallucinated"] and other["source"] == row["source"]
    ]
    unchanged = [any(claim.written in version for version in versions) for claim in claims]
    # If several claims differ, some may be harmless rewordings.
    label_of_changed = False if unchanged.count(False) == 1 else None
    return [True if same else label_of_changed for same in unchanged]
