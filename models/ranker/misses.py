"""Wrong readings that are near the right one."""

import random
from collections.abc import Iterator
from dataclasses import replace

from english import chance
from readings import Op, Reading, Step, end_type, random_step
from schema import DATE, NUMBER, Schema


def near_misses(schema: Schema, gold: Reading) -> list[Reading]:
    """Wrong readings that a search would meet: each leaves the right one at some step."""
    misses: list[Reading] = []
    slots = [step.slot for step in gold if step.slot is not None]
    for _ in range(40):
        place = random.choice([*range(1, len(gold) + 1), len(gold) - 1, len(gold) - 1])
        kept, rest = gold[:place], gold[place + 1 :]
        if place == 0 or chance(0.04):
            kept = (Step(Op.CLASS, type=random.choice(list(schema.types))),)
            miss = kept + (gold[1:] if gold[0].op == Op.CLASS and gold[1:] and chance(0.3) else ())
            if kept[0] != gold[0] and not (gold[0].op == Op.ALL and kept[0].type == gold[0].type):
                misses.append(miss)
            continue
        free = next((slot for slot in slots if all(step.slot != slot for step in kept)), None)
        ops = [Op.HOP] * 4 + [step.op for step in gold[1:]] + [Op.HAS] * chance(0.3) + [Op.IS] * chance(0.2)
        right = gold[place] if place < len(gold) else None
        op = right.op if right and chance(0.7) else random.choice(ops)
        if op in (Op.LINK, Op.THAN) and free is None:
            continue
        anywhere = random.choice(list(schema.types)) if len(kept) == 1 and kept[0].op == Op.ALL else end_type(kept)
        step = random_step(schema, anywhere, op, free, bool(right and right.negated and op == right.op))
        if right and right.path and right.path[-1].start not in (NUMBER, DATE) and chance(0.3):
            # A sibling that leads to the same type, or the same relation backwards.
            siblings = [edge for edge in schema.edges(right.path[-1].start) if edge.end == right.path[-1].end]
            step = replace(right, path=(*right.path[:-1], random.choice(siblings)))
        elif right and right.negated and chance(0.3):
            step = replace(right, negated=False)
        if step is None or step == right or (step.op != Op.HOP and step in gold):
            continue
        miss = (*kept, step)
        for tail in rest, gold[place:]:
            if tail and step.op == Op.HOP and fits(miss, tail) and chance(0.6):
                miss += tail
                break

        if miss != gold[: len(miss)] and miss not in misses and len(miss) <= 5:
            misses.append(miss)
        if len(misses) >= 4:
            break
    reworked = [
        reading for reading in variations(schema, gold) if reading != gold[: len(reading)] and is_valid(reading)
    ]
    misses += random.sample(reworked, min(len(reworked), 1 + (len(gold) > 3)))
    if len(gold) > 2 and gold[-1].op == Op.HOP and gold[-2].op != Op.HOP:
        misses.append(gold[:-2] + gold[-1:])
    return misses


def variations(schema: Schema, gold: Reading) -> Iterator[Reading]:
    """With one hop dropped, doubled, swapped with the next, or replaced by a sibling."""
    for place, step in enumerate(gold):
        if step.op != Op.HOP:
            continue
        before, after = gold[:place], gold[place + 1 :]
        yield from [before + after] * (len(gold) > 2)
        yield (*before, step, step, *after)
        if after and after[0].op == Op.HOP:
            yield (*before, after[0], step, *after[1:])
        siblings = [edge for edge in schema.edges(step.path[0].start) if edge.end == step.path[0].end]
        for sibling in random.sample(siblings, min(len(siblings), 2)):
            yield (*before, Step(Op.HOP, (sibling,)), *after)


def is_valid(reading: Reading) -> bool:
    return len(reading) <= 5 and all(
        fits(reading[:at], reading[at:]) for at in range(1, len(reading)) if reading[at].path
    )


def fits(reading: Reading, tail: Reading) -> bool:
    return bool(tail) and bool(tail[0].path) and tail[0].path[0].start == end_type(reading)
