"""The JSONL file that the export writes and the training reads."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple


class Pair(NamedTuple):
    premise: str
    claim: str
    # None for an invented claim, and where a response's label does not settle its claim's.
    supported: bool | None


def write_pairs(path: Path, pairs: Iterable[Pair]) -> None:
    path.write_text("".join(json.dumps(pair._asdict()) + "\n" for pair in pairs))


def read_pairs(path: Path) -> list[Pair]:
    with path.open(encoding="utf-8") as lines:
        return [Pair(**json.loads(line)) for line in lines]
