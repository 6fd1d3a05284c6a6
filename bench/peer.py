"""Times on-disk pyoxigraph on the job that grounded-bench wrote: peer.py JOB.json"""

import json
import sys
import tempfile
import time
from pathlib import Path

from pyoxigraph import QuerySolutions, RdfFormat, Store


def run(store: Store, query: str) -> tuple[float, int]:
    started = time.perf_counter()
    solutions = store.query(query)
    assert isinstance(solutions, QuerySolutions)
    rows = sum(1 for _ in solutions)
    return time.perf_counter() - started, rows


def main() -> None:
    path = Path(sys.argv[1])
    job = json.loads(path.read_text())
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        store, started = Store(folder), time.perf_counter()
        store.bulk_load(path=job["file"], format=RdfFormat.N_TRIPLES)
        store.flush()
        load = time.perf_counter() - started
        # Compacted, as its manual advises after a bulk load. That is not counted in the load's time.
        store.optimize()
        queries = []
        for variants in job["queries"]:
            for query in variants:
                run(store, query)
            queries.append([run(store, query) for query in variants])
        del store
    print(json.dumps({"load": load, "queries": queries}))


if __name__ == "__main__":
    main()
