"""Writes a tiny random checkpoint of each family, with the probabilities that transformers gives.

Run it in this folder, with torch, transformers and onnx installed.
"""

import json
import string
from pathlib import Path

import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import AutoConfig, AutoModelForSequenceClassification

PAIRS = [("the cat sat", "a cat"), ("rain fell on the old town all day long", "it was dry")]
RELATIVE = {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "pooler_hidden_size": 8}
FAMILIES = {
    "bert": ("bert", {}),
    "roberta": ("roberta", {"type_vocab_size": 1}),
    "electra": ("electra", {"embedding_size": 4, "hidden_act": "gelu_new"}),
    "distilbert": ("distilbert", {"hidden_dim": 16}),
    "deberta-v1": ("deberta", {**RELATIVE, "position_biased_input": False}),
    "deberta-v2": ("deberta-v2", {**RELATIVE, "position_buckets": 8, "norm_rel_ebd": "layer_norm"}),
}

vocabulary = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "▁", *string.ascii_lowercase, *"[]SEP"]
tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in vocabulary], unk_id=3))
tokenizer.add_special_tokens(vocabulary[:4])
tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
tokenizer.post_processor = processors.TemplateProcessing(
    single="[CLS] $A [SEP]", pair="[CLS] $A [SEP] $B:1 [SEP]:1", special_tokens=[("[CLS]", 0), ("[SEP]", 2)]
)
tokenizer.save("tokenizer.json", pretty=False)

expected = {}
for name, (model_type, settings) in FAMILIES.items():
    torch.manual_seed(0)
    config = AutoConfig.for_model(
        model_type,
        vocab_size=len(vocabulary),
        hidden_size=8,
        intermediate_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=64,
        pad_token_id=1,
        id2label={0: "CONTRADICTION", 1: "ENTAILMENT", 2: "NEUTRAL"},
        **settings,
    )
    model = AutoModelForSequenceClassification.from_config(config, attn_implementation="eager").eval()
    for parameter_name, parameter in model.named_parameters():
        is_gain = "norm.weight" in parameter_name.lower()
        torch.nn.init.normal_(parameter, mean=float(is_gain), std=0.4)
    model.save_pretrained(name)
    expected[name] = []
    for pair in PAIRS:
        encoding = tokenizer.encode(*pair)
        inputs = {"input_ids": torch.tensor([encoding.ids])}
        inputs["attention_mask"] = torch.ones_like(inputs["input_ids"])
        if getattr(config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = torch.tensor([encoding.type_ids])
        contradicted, entailed, neutral = model(**inputs).logits.softmax(-1)[0].tolist()
        expected[name].append([*pair, [entailed, neutral, contradicted]])
    if name == "bert":
        axes = {key: {0: "batch", 1: "tokens"} for key in inputs}
        torch.onnx.export(
            model, tuple(inputs.values()), "bert.onnx", input_names=list(inputs), dynamic_axes=axes, dynamo=False
        )
Path("expected.json").write_text(json.dumps(expected) + "\n")
