"""Trains the ranker's adapter: train.py RELATION_QUESTIONS.jsonl ADAPTER.safetensors"""

import argparse
import random
import time
from pathlib import Path

import torch
import torch.nn.functional as F
import transformers
from safetensors.torch import save_file

import readings
from examples import Candidate, Invented
from public import Public

BASE = "cross-encoder/ms-marco-MiniLM-L6-v2"
QUESTIONS_PER_STEP = 12
# Of generated, written and public questions.
SHARES = (0.52, 0.33, 0.15)
RANK = 112
# Of the learnt change. Going only part of the way keeps more of what the base model knows of words.
KEPT_SHARE = 0.75


class Ranker(torch.nn.Module):
    """The base model with two logits: that a reading is complete, and that it is on the way."""

    def __init__(self, base: str) -> None:
        super().__init__()
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(base)
        model = transformers.AutoModelForSequenceClassification.from_pretrained(base).eval().requires_grad_(False)
        self.bert, self.classifier = model.bert, torch.nn.Linear(model.config.hidden_size, 2)
        self.classifier.weight.data = model.classifier.weight.data.repeat(2, 1) / 2
        self.classifier.bias.data.zero_()
        self.tuned = {name: part for name, part in self.bert.named_modules() if isinstance(part, torch.nn.Linear)}
        self.published = {name: part.weight.detach().clone() for name, part in self.tuned.items()}
        for part in self.tuned.values():
            part.weight.requires_grad_(True)

    def forward(self, candidates: list[Candidate]) -> torch.Tensor:
        """Padding is kept out of every matrix product, and the last layer runs on the first token alone."""
        questions, wordings = [each.question for each in candidates], [each.wording for each in candidates]
        batch = self.tokenizer(questions, wordings, padding=True, return_tensors="pt")
        mask = batch["attention_mask"].bool()
        states = self.bert.embeddings(input_ids=batch["input_ids"], token_type_ids=batch["token_type_ids"])[mask]
        places, firsts = mask.flatten().nonzero()[:, 0], mask.sum(1).cumsum(0) - mask.sum(1)

        def by_head(packed: torch.Tensor) -> torch.Tensor:
            padded = packed.new_zeros(mask.numel(), packed.shape[1]).index_copy(0, places, packed)
            return padded.view(*mask.shape, self.bert.config.num_attention_heads, -1).transpose(1, 2)

        for layer in self.bert.encoder.layer:
            parts = layer.attention.self
            query, key, value = (by_head(part(states)) for part in (parts.query, parts.key, parts.value))
            # On sequences this short, attention is several times slower in bfloat16.
            with torch.autocast("cpu", enabled=False):
                mixed = F.scaled_dot_product_attention(query.float(), key.float(), value.float(), mask[:, None, None])
            mixed = mixed.transpose(1, 2).reshape(mask.numel(), -1).index_select(0, places)
            if layer is self.bert.encoder.layer[-1]:
                mixed, states = mixed[firsts], states[firsts]
            states = layer.attention.output(mixed, states)
            states = layer.output(layer.intermediate(states), states)
        return self.classifier(self.bert.pooler(states[:, None]))

    def cut(self) -> dict[str, torch.Tensor]:
        """Cuts each weight's change down to its RANK strongest directions, and gives the adapter that this leaves."""
        tensors = {f"classifier.{name}": value.detach() for name, value in self.classifier.named_parameters()}
        for name, part in self.tuned.items():
            left, strengths, right = torch.linalg.svd(part.weight.detach() - self.published[name], full_matrices=False)
            roots = strengths[:RANK].sqrt()
            outer, inner = left[:, :RANK] * roots, roots[:, None] * right[:RANK]
            part.weight.data = self.published[name] + outer @ inner
            tensors[f"{name}.B"], tensors[f"{name}.A"] = outer.half() * KEPT_SHARE, inner
        return {name: tensor.half().contiguous() for name, tensor in tensors.items()}


def loss_of(logits: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    """A right candidate must beat the wrong ones and "none fits", whose logit is 0; that must beat the wrong ones."""
    wrong_or_none = torch.cat([logits[~right], logits.new_zeros(1)]).logsumexp(0)
    return F.softplus(wrong_or_none - logits[right]).sum() + 0.4 * wrong_or_none


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("public", type=Path)
    parser.add_argument("adapter", type=Path)
    parser.add_argument("--base", default=BASE)
    parser.add_argument("--steps", type=int, default=7000)
    parser.add_argument("--rate", type=float, default=2e-4)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--bfloat16", action="store_true", help="faster on a processor that has it")
    options = parser.parse_args()
    readings.check_wordings()
    random.seed(options.seed)
    torch.manual_seed(options.seed)

    ranker = Ranker(options.base)
    tokens = ranker.tokenizer.convert_ids_to_tokens(range(3000, 28000))
    vocabulary = [token for token in tokens if token.isascii() and token.isalpha() and len(token) > 3]
    invented = Invented(vocabulary)
    sources = invented.generated, invented.written, Public(options.public).example
    weights = [weight for weight in ranker.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, betas=(0.9, 0.98), weight_decay=0, fused=True)
    began, losses, hits = time.time(), [], []
    for step in range(1, options.steps + 1):
        optimiser.param_groups[0]["lr"] = options.rate * min(step / 40, 1, 1.4 * (1 - step / (options.steps + 1)))
        examples = [source() for source in random.choices(sources, SHARES, k=QUESTIONS_PER_STEP)]
        with torch.autocast("cpu", torch.bfloat16, enabled=options.bfloat16):
            logits = ranker([candidate for example in examples for candidate in example]).float()
        loss = torch.zeros(())
        for example, scores in zip(examples, logits.split([len(example) for example in examples]), strict=True):
            loss = loss + loss_of(scores[:, 0], torch.tensor([each.complete for each in example]))
            loss = loss + 0.5 * loss_of(scores[:, 1], torch.tensor([each.partial for each in example]))
            hits.append(example[int(scores[:, 0].argmax())].complete)
        (loss / len(examples)).backward()
        torch.nn.utils.clip_grad_norm_(weights, 1)
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.item() / len(examples))
        if step % 100 == 0 or step == options.steps:
            mean, share = sum(losses) / len(losses), sum(hits) / len(hits)
            print(
                f"step {step}, {time.time() - began:.0f} s: loss {mean:.3f}, right reading first {share:.3f}",
                flush=True,
            )
            losses, hits = [], []
        if step % 1000 == 0 or step == options.steps:
            save_file(ranker.cut(), options.adapter)


if __name__ == "__main__":
    main()
