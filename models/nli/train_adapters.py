"""Trains the two NLI adapters on the pairs that export.py wrote."""

import argparse
import random
from pathlib import Path

import torch
from adapted import CONTRADICTED, ENTAILED, LABELS, AdaptedModel
from fitting import Example, fit, predict
from pairs import Pair, read_pairs

LARGE_BASE, LARGE_RANK, LARGE_RATE = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli", 8, 5e-4
SMALL_BASE, SMALL_RANK, SMALL_RATE = "cross-encoder/nli-deberta-v3-small", 32, 1e-3
# Of a target. The rest is the base model's prediction, as derived labels are noisy.
LABEL_SHARE = 0.85
# Unsupported claims are the rarer kind.
UNSUPPORTED_WEIGHT = 2.0
ANCHOR_CANDIDATES = 6000
ANCHOR_WEIGHT = 0.5
SURELY_ENTAILED, SURELY_CONTRADICTED = 0.98, 0.9


def labelled_example(pair: Pair, base_prediction: torch.Tensor) -> Example:
    if pair.supported:
        label = torch.eye(len(LABELS))[ENTAILED]
    else:
        # The label does not tell neutral from contradicted, so the base model divides it.
        label = base_prediction + 1e-4
        label[ENTAILED] = 0
        label /= label.sum()
    target = LABEL_SHARE * label + (1 - LABEL_SHARE) * base_prediction
    return Example(pair, target, 1.0 if pair.supported else UNSUPPORTED_WEIGHT)


def anchors(base: AdaptedModel, unlabelled: list[Pair]) -> list[Example]:
    """Pairs that the base model is sure of. They keep the adapter from unlearning wrong numbers and negations."""
    candidates = random.sample(unlabelled, min(ANCHOR_CANDIDATES, len(unlabelled)))
    return [
        Example(pair, prediction, ANCHOR_WEIGHT)
        for pair, prediction in zip(candidates, predict(base, candidates), strict=True)
        if prediction[ENTAILED] > SURELY_ENTAILED or prediction[CONTRADICTED] > SURELY_CONTRADICTED
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("large_adapter", type=Path)
    parser.add_argument("small_adapter", type=Path)
    parser.add_argument("--large-base", default=LARGE_BASE, help="the small base model makes a trial run cheap")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for adapter in (options.large_adapter, options.small_adapter):
        if not adapter.parent.is_dir():
            parser.error(f"{adapter.parent} is not a folder")
    pairs = read_pairs(options.pairs)
    labelled = [pair for pair in pairs if pair.supported is not None]
    if not labelled:
        parser.error(f"{options.pairs} has no labelled pairs")
    random.seed(options.seed)
    torch.manual_seed(options.seed)

    large = AdaptedModel(options.large_base, LARGE_RANK).to(options.device)
    examples = list(map(labelled_example, labelled, predict(large, labelled)))
    examples += anchors(large, [pair for pair in pairs if pair.supported is None])
    print(f"large: {len(labelled)} labelled pairs and {len(examples) - len(labelled)} anchors", flush=True)
    fit(large, examples, options.epochs, LARGE_RATE)
    large.save(options.large_adapter)

    examples = list(map(Example, pairs, predict(large, pairs)))
    del large
    small = AdaptedModel(SMALL_BASE, SMALL_RANK).to(options.device)
    print(f"small: {len(examples)} pairs", flush=True)
    fit(small, examples, options.epochs, SMALL_RATE)
    small.save(options.small_adapter)


if __name__ == "__main__":
    main()
