"""Gets claims and their premises from a running server, through psql."""

import json
import subprocess
import sys
from typing import NamedTuple

SCRIPT = """
SET client_encoding = 'UTF8';
SET grounded.detector = 'fast';
SET grounded.model = '';
SET grounded.claim_extractor = 'rules';
CREATE TEMPORARY TABLE requests (number integer, request json);
COPY requests FROM STDIN;
{requests}\\.
SELECT json_build_array(number, claim, claim_start - 1, claim_end, checked_as, premise)
FROM requests, check_claims(request ->> 'source', request ->> 'response', request ->> 'question')
WHERE premise IS NOT NULL
ORDER BY number, n;
"""


class Request(NamedTuple):
    source: str
    response: str
    question: str | None = None


class Claim(NamedTuple):
    """`written` is `response[start:end]`. The model reads `checked_as`, which has its context."""

    written: str
    start: int
    end: int
    checked_as: str
    premise: str


def check_claims(psql: list[str], requests: list[Request]) -> list[list[Claim]]:
    """Each request's claims, but for those that no model would read."""
    # Of the characters that are special to COPY, JSON leaves only the backslash.
    escaped = (json.dumps(request._asdict()).replace("\\", "\\\\") for request in requests)
    script = SCRIPT.format(requests="".join(f"{number}\t{request}\n" for number, request in enumerate(escaped)))
    command = [*psql, "--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1", "--file=-"]
    finished = subprocess.run(command, input=script.encode(), stdout=subprocess.PIPE, check=False)
    if finished.returncode != 0:
        sys.exit(f"psql failed with status {finished.returncode}")
    claims: list[list[Claim]] = [[] for _ in requests]
    for number, *columns in map(json.loads, finished.stdout.splitlines()):
        claims[number].append(Claim(*columns))
    return claims
