"""Runs an adapted model over many pairs, to predict or to learn."""

import random
import time
from collections.abc import Iterator
from typing import NamedTuple

import torch
import torch.nn.functional as F
from adapted import LABELS, AdaptedModel
from pairs import Pair
from tokenizers import Encoding

PAIRS_PER_STEP = 48
# With padding. It bounds memory: a step of long pairs takes several passes.
TOKENS_PER_PASS = 8192
WARM_UP_STEPS = 20
STEPS_PER_REPORT = 100


class Example(NamedTuple):
    pair: Pair
    # A probability for each of LABELS.
    target: torch.Tensor
    weight: float = 1.0


def encoded(model: AdaptedModel, pairs: list[Pair]) -> list[Encoding]:
    return model.tokenizer.encode_batch([(pair.premise, pair.claim) for pair in pairs])


def passes(numbers: list[int], encodings: list[Encoding]) -> Iterator[list[int]]:
    """Groups the numbered pairs by length."""
    waiting = sorted(numbers, key=lambda number: -len(encodings[number]))
    while waiting:
        count = TOKENS_PER_PASS // len(encodings[waiting[0]])
        yield waiting[:count]
        waiting = waiting[count:]


def steps_of_epoch(encodings: list[Encoding]) -> list[list[int]]:
    """A step's pairs are of about one length, to save padding. The noise gives each epoch other steps."""
    order = sorted(range(len(encodings)), key=lambda number: len(encodings[number]) * random.uniform(0.8, 1.2))
    steps = [order[start : start + PAIRS_PER_STEP] for start in range(0, len(order), PAIRS_PER_STEP)]
    random.shuffle(steps)
    return steps


@torch.no_grad()
def predict(model: AdaptedModel, pairs: list[Pair]) -> torch.Tensor:
    encodings = encoded(model, pairs)
    probabilities = torch.empty(len(pairs), len(LABELS))
    for numbers in passes(list(range(len(pairs))), encodings):
        probabilities[numbers] = model([encodings[number] for number in numbers]).softmax(1).cpu()
    return probabilities


def fit(model: AdaptedModel, examples: list[Example], epochs: int, rate: float) -> None:
    encodings = encoded(model, [example.pair for example in examples])
    targets = torch.stack([example.target for example in examples]).to(model.head.device)
    weights = targets.new_tensor([example.weight for example in examples])
    steps = [step for _ in range(epochs) for step in steps_of_epoch(encodings)]
    trained = list(model.adapter().values())
    optimiser = torch.optim.AdamW(trained, weight_decay=0.01)
    began, losses = time.time(), []
    for done, step in enumerate(steps):
        optimiser.param_groups[0]["lr"] = rate * min((done + 1) / WARM_UP_STEPS, 1 - done / len(steps))
        losses.append(0.0)
        for numbers in passes(step, encodings):
            predicted = model([encodings[number] for number in numbers]).log_softmax(1)
            divergences = F.kl_div(predicted, targets[numbers], reduction="none").sum(1)
            loss = (divergences * weights[numbers]).sum() / len(step)
            loss.backward()
            losses[-1] += loss.item()
        torch.nn.utils.clip_grad_norm_(trained, 1)
        optimiser.step()
        optimiser.zero_grad()
        if done % STEPS_PER_REPORT == 0 or done + 1 == len(steps):
            mean = sum(losses) / len(losses)
            print(f"step {done + 1} of {len(steps)}, {time.time() - began:.0f} s: loss {mean:.4f}", flush=True)
            losses = []
