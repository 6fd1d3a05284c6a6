"""Times two NLI checkers in PyTorch, for grounded-bench. It needs the packages of models/requirements.txt.

Prints {"ready": true}, then answers each line {"method": "halldetect" | "chunks", "rows": [{"source", "response"}]}
with a line {"seconds", "tokens", "hallucinated": [a boolean for each row]}.
"""

import argparse
import json
import os
import re
import sys
import time
from collections.abc import Callable
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy
import torch
import transformers

MODEL = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
CATALOGUE = Path(__file__).resolve().parent.parent / "models" / "catalogue.json"
# Of the model's 512, three are [CLS] and two [SEP].
TEXT_TOKENS = 509
CHUNK_TOKENS = 350

LIST_MARKER = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")
SENTENCE_END = re.compile(r"[.!?][\"'”’)]*\s+")
ABBREVIATION = re.compile(r"\b(?:[A-Z]|Mrs?|Ms|[DJS]r|Prof|St|Gov|Sen|Rep|Inc|Ltd|Co|vs|e\.g|i\.e)$")

Tokens = tuple[int, ...]


def sentences(text: str) -> list[str]:
    found = []
    for line in text.splitlines():
        line = LIST_MARKER.sub("", line)
        # Only a few characters are searched, so that a long line takes linear time.
        ends = [
            end.end()
            for end in SENTENCE_END.finditer(line)
            if not ABBREVIATION.search(line, max(0, end.start() - 4), end.start())
        ]
        found += [line[start:end].strip() for start, end in pairwise([0, *ends, len(line)])]
    return [sentence for sentence in found if any(map(str.isalnum, sentence))]


def chunk_library(source: list[Tokens]) -> list[Tokens]:
    """The source's sentences in 1, 2, 4, 8 and 16 parts, without repeats."""
    chunks = (
        tuple(chain.from_iterable(source[len(source) * part // parts : len(source) * (part + 1) // parts]))
        for parts in (1, 2, 4, 8, 16)
        for part in range(parts)
    )
    return [chunk for chunk in dict.fromkeys(chunks) if chunk]


def filled_chunks(source: list[Tokens]) -> list[Tokens]:
    """Runs of up to CHUNK_TOKENS. Only a sentence that is longer than that is split."""
    chunks: list[Tokens] = []
    for sentence in source:
        for start in range(0, len(sentence), CHUNK_TOKENS):
            piece = sentence[start : start + CHUNK_TOKENS]
            if chunks and len(chunks[-1]) + len(piece) <= CHUNK_TOKENS:
                chunks[-1] += piece
            else:
                chunks.append(piece)
    return chunks


class Method(NamedTuple):
    chunks: Callable[[list[Tokens]], list[Tokens]]
    # Takes a claim's highest P(entailed) and highest P(contradicted) over the chunks.
    fails: Callable[[float, float], bool]


METHODS = {
    "halldetect": Method(chunk_library, lambda entailed, contradicted: entailed - contradicted <= 0),
    "chunks": Method(filled_chunks, lambda entailed, _: entailed < 0.5),
}


class Judge:
    """A DeBERTa NLI model. Each sentence is tokenised once, however many pairs it is in."""

    def __init__(self, name: str, device: str, batch: int) -> None:
        revision = json.loads(CATALOGUE.read_text())["checkpoints"].get(name, {}).get("revision")
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name, revision=revision)
        # A checkpoint's tokenizer.json may ask for either.
        self.tokenizer.backend_tokenizer.no_padding()
        self.tokenizer.backend_tokenizer.no_truncation()
        # Left alone, transformers keeps the checkpoint's fp16, which is very slow on a CPU.
        dtype = torch.float16 if device == "cuda" else torch.float32
        model = transformers.AutoModelForSequenceClassification.from_pretrained(name, revision=revision, dtype=dtype)
        self.model, self.batch = model.to(device).eval(), batch
        column_of = {label.lower(): column for column, label in model.config.id2label.items()}
        self.columns = [column_of["entailment"], column_of["contradiction"]]

    def tokenised_sentences(self, text: str) -> list[Tokens]:
        encodings = self.tokenizer.backend_tokenizer.encode_batch_fast(sentences(text), add_special_tokens=False)
        return [tuple(encoding.ids) for encoding in encodings]

    def framed(self, chunk: Tokens, claim: Tokens) -> Tokens:
        """The chunk is cut to fit. A claim is cut only if it would take more than half of the room."""
        claim = claim[: max(TEXT_TOKENS // 2, TEXT_TOKENS - len(chunk))]
        opening, separator = self.tokenizer.cls_token_id, self.tokenizer.sep_token_id
        return (opening, *chunk[: TEXT_TOKENS - len(claim)], separator, *claim, separator)

    @torch.inference_mode()
    def probabilities(self, pairs: list[Tokens]) -> numpy.ndarray:
        """P(entailed) and P(contradicted) of each pair."""
        order = sorted(range(len(pairs)), key=lambda number: -len(pairs[number]))
        # Results stay on the device to the end, so that a GPU works while the next batch is padded.
        logits = [
            self.logits([pairs[number] for number in order[start : start + self.batch]])
            for start in range(0, len(order), self.batch)
        ]
        results = numpy.empty((len(pairs), 2))
        if pairs:
            results[order] = torch.cat(logits).float().softmax(1)[:, self.columns].cpu().numpy()
        return results

    def logits(self, batch: list[Tokens]) -> torch.Tensor:
        padding = self.tokenizer.pad_token_id
        padded = numpy.full((len(batch), max(map(len, batch))), padding)
        for row, pair in zip(padded, batch, strict=True):
            row[: len(pair)] = pair
        ids = torch.from_numpy(padded).to(self.model.device, non_blocking=True)
        return self.model(input_ids=ids, attention_mask=(ids != padding).long()).logits


def check(judge: Judge, method: Method, rows: list[dict[str, str]]) -> dict[str, object]:
    started = time.perf_counter()
    pairs: list[Tokens] = []
    pairs_of_claims: list[tuple[int, slice]] = []
    for number, row in enumerate(rows):
        chunks = method.chunks(judge.tokenised_sentences(row["source"]))
        for claim in judge.tokenised_sentences(row["response"]):
            pairs_of_claims.append((number, slice(len(pairs), len(pairs) + len(chunks))))
            pairs += [judge.framed(chunk, claim) for chunk in chunks]
    probabilities = judge.probabilities(pairs)
    hallucinated = [False] * len(rows)
    for number, own_pairs in pairs_of_claims:
        # An empty source has no chunks, and supports nothing.
        hallucinated[number] |= method.fails(*probabilities[own_pairs].max(axis=0, initial=0).tolist())
    return {"seconds": time.perf_counter() - started, "tokens": sum(map(len, pairs)), "hallucinated": hallucinated}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=MODEL, help="a DeBERTa NLI model")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu", help="fp32 on cpu, fp16 on cuda")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--batch", type=int, help="pairs in a batch: by default 8 on cpu and 64 on cuda")
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    # The tokenizer has a thread pool of its own.
    os.environ["RAYON_NUM_THREADS"] = str(options.threads)

    judge = Judge(options.model, options.device, options.batch or (64 if options.device == "cuda" else 8))
    # Several batches, as TorchScript optimises DeBERTa's helper functions over their first calls.
    warm_up = {"source": "The harbour opens at seven. It closes at noon.", "response": "The harbour opens early."}
    check(judge, METHODS["halldetect"], [warm_up] * judge.batch)
    print(json.dumps({"ready": True}), flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps(check(judge, METHODS[request["method"]], request["rows"])), flush=True)


if __name__ == "__main__":
    main()
