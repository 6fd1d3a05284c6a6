"""Training examples from public questions."""

import json
import random
import re
from collections import defaultdict
from pathlib import Path

from english import chance, pick
from examples import Candidate, words
from readings import Labelled, Op, wording

# Domains that are close to a benchmark's subject, or have no subject.
LEFT_OUT_DOMAINS = set("film tv media_common people celebrities royalty fictional_universe base user type".split())


class Public:
    """Real questions, labelled with a path of one or two relations."""

    def __init__(self, path: Path) -> None:
        self.questions: dict[tuple[str, tuple[tuple[str, int], ...]], list[str]] = defaultdict(list)
        labels: dict[str, set[str]] = defaultdict(set)
        for row in map(json.loads, path.read_text().splitlines()):
            if "X" in row["question"] and row["domain"] not in LEFT_OUT_DOMAINS:
                hops = tuple((words(label), direction) for label, direction in row["path"])
                self.questions[row["domain"], hops].append(words(row["question"]))
                labels[row["domain"]] |= {label for label, _ in hops}
        self.labels = {domain: sorted(each) for domain, each in labels.items()}
        self.keys = list(self.questions)
        self.weights = [len(self.questions[key]) ** 0.6 for key in self.keys]

    def example(self) -> list[Candidate]:
        domain, gold = key = random.choices(self.keys, self.weights)[0]
        question = random.choice(self.questions[key])

        def other() -> tuple[str, int]:
            for _ in range(100):
                label = random.choice(self.labels[domain if chance(0.6) else random.choice(self.keys)[0]])
                if all(word[:4] not in right for right, _ in gold for word in label.split() if len(word) > 2):
                    break
            return label, random.choice([1, 1, -1])

        if len(gold) == 1 and chance(0.3):
            first = other()[0]
            question = re.sub(r"\bx\b", pick(f"x s {first}", f"the {first} of x"), question, count=1)
            gold = ((first, 1), *gold)
        paths = [gold, gold[:-1], (*gold[:-1], other()), (*gold[:-1], other()), (*gold, other()), (other(),)]
        candidates = []
        for path in dict.fromkeys(filter(None, paths)):
            steps = [Labelled(Op.NAMED, masked=True)] + [Labelled(Op.HOP, [(label, to > 0, "")]) for label, to in path]
            candidates.append(Candidate(question, wording(steps), path == gold, path == gold[:-1]))
        return candidates
