"""A DeBERTa-v3 NLI model with a trainable adapter, in the format that models/README.md describes."""

import json
from pathlib import Path

import torch
import torch.nn.functional as F
import transformers
from safetensors.torch import save_file
from tokenizers import Encoding, Tokenizer

CATALOGUE = Path(__file__).resolve().parent.parent / "catalogue.json"
# The order of the head's rows, and of the logits here. Checkpoints have orders of their own.
LABELS = ("entailment", "neutral", "contradiction")
ENTAILED, NEUTRAL, CONTRADICTED = range(len(LABELS))
MOST_TOKENS = 512


class LowRankLinear(torch.nn.Module):
    """A frozen layer plus B · A. DeBERTa projects relative positions with the same layers, so they are adapted too."""

    def __init__(self, frozen: torch.nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.A = torch.nn.Parameter(torch.randn(rank, frozen.in_features) * frozen.in_features**-0.5)
        self.B = torch.nn.Parameter(torch.zeros(frozen.out_features, rank))

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return self.frozen(states) + F.linear(F.linear(states, self.A), self.B)


class AdaptedModel(torch.nn.Module):
    """B and the head start at zero, so until it is trained it predicts what the base model does."""

    def __init__(self, repository: str, rank: int) -> None:
        super().__init__()
        revision = json.loads(CATALOGUE.read_text())["checkpoints"].get(repository, {}).get("revision")
        # The engine reads tokenizer.json as it is. Transformers' own tokenizer differs on some characters.
        self.tokenizer = Tokenizer.from_pretrained(repository, revision=revision or "main")
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MOST_TOKENS)
        self.base = transformers.AutoModelForSequenceClassification.from_pretrained(
            repository, revision=revision, dtype=torch.float32
        )
        # It stays in this mode: training uses no dropout.
        self.base.eval().requires_grad_(False)
        column_of = {label.lower(): column for column, label in self.base.config.id2label.items()}
        self.columns = [column_of[label] for label in LABELS]

        for name, part in list(self.base.deberta.named_modules()):
            if isinstance(part, torch.nn.Linear):
                self.base.deberta.set_submodule(name, LowRankLinear(part, rank))
        self.head = torch.nn.Parameter(torch.zeros(len(LABELS), self.base.config.hidden_size))

    def adapter(self) -> dict[str, torch.nn.Parameter]:
        """What is trained, by its name in the file."""
        low_rank = {name: weight for name, weight in self.base.deberta.named_parameters() if weight.requires_grad}
        return low_rank | {"head": self.head}

    def save(self, path: Path) -> None:
        save_file({name: weight.detach().half().cpu() for name, weight in self.adapter().items()}, path)

    def forward(self, pairs: list[Encoding]) -> torch.Tensor:
        device = self.head.device

        def padded(rows: list[list[int]]) -> torch.Tensor:
            return torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], batch_first=True).to(device)

        ids, mask = padded([pair.ids for pair in pairs]), padded([pair.attention_mask for pair in pairs])
        with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
            states = self.base.deberta(input_ids=ids, attention_mask=mask).last_hidden_state.float()
        # The claim and the closing [SEP] are the tokens of type 1.
        in_claim = padded([pair.type_ids for pair in pairs])[..., None]
        mean_of_claim = (states * in_claim).sum(1) / in_claim.sum(1)
        return self.base.classifier(self.base.pooler(states))[:, self.columns] + F.linear(mean_of_claim, self.head)
