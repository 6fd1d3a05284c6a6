"""Writes the pairs that the NLI adapters are trained on. It needs a running server, and no Python packages."""

import argparse
import json
import random
import shlex
from collections import Counter
from pathlib import Path

from labels import Row, claim_labels
from pairs import Pair, write_pairs
from perturbing import invented_claims
from server import Request, check_claims


def pairs_of(rows: list[Row], psql: list[str]) -> list[Pair]:
    pairs, invented = [], []
    requests = [Request(row["source"], row["response"], row.get("question")) for row in rows]
    for row, claims in zip(rows, check_claims(psql, requests), strict=True):
        labelled = zip(claims, claim_labels(row, claims, rows), strict=True)
        pairs += [Pair(claim.premise, claim.checked_as, label) for claim, label in labelled]
        invented += [Request(row["source"], text) for text in invented_claims(row["source"], claims)]
    pairs += [
        Pair(claim.premise, claim.checked_as, None) for claims in check_claims(psql, invented) for claim in claims
    ]
    return pairs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of JSONL files of labelled responses")
    parser.add_argument("pairs", type=Path, help="the JSONL file to write")
    parser.add_argument("--psql", type=shlex.split, default="psql", help="the command that connects to the server")
    parser.add_argument("--rows", type=int, help="read only the first ROWS of each file")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    files = sorted(options.data.glob("*.jsonl"))
    if not files:
        parser.error(f"{options.data} has no JSONL files")
    random.seed(options.seed)

    pairs: list[Pair] = []
    for file in files:
        rows = [json.loads(line) for line in file.read_bytes().splitlines()[: options.rows]]
        found = pairs_of(rows, options.psql)
        counts = Counter(pair.supported for pair in found)
        print(f"{file.stem}: {counts[True]} supported, {counts[False]} not, {counts[None]} unlabelled", flush=True)
        pairs += found
        # After each file, so that a path that cannot be written is found out early.
        write_pairs(options.pairs, pairs)


if __name__ == "__main__":
    main()
