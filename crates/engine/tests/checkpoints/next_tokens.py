"""Writes what transformers gives for the small generator: the likeliest first tokens of a reply, and a greedy reply.

Run it in this folder, with torch and transformers installed.
"""

import json
import sys
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL = sys.argv[1] if sys.argv[1:] else "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPTS = ["What is the capital of France?", "Count from 1 to 9.", "Finish this:\n" + "Row your boat. " * 30]

tokenizer = AutoTokenizer.from_pretrained(MODEL)
model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32).requires_grad_(False)
ends = tokenizer.convert_tokens_to_ids(["<|im_end|>", "<|endoftext|>"])
cases = []
for prompt in PROMPTS:
    ids = tokenizer.apply_chat_template([{"role": "user", "content": prompt}], add_generation_prompt=True)["input_ids"]
    likeliest = model(torch.tensor([ids])).logits[0, -1].softmax(0).topk(8)
    reply = model.generate(torch.tensor([ids]), max_new_tokens=6, do_sample=False)[0, len(ids) :].tolist()
    after = model(torch.tensor([ids + reply])).logits[0, len(ids) - 1 :].log_softmax(1)
    cases.append(
        {
            "prompt": prompt,
            "tokens": len(ids),
            "next": [[int(token), round(float(share), 4)] for share, token in zip(*likeliest, strict=True)],
            "reply": tokenizer.decode(reply),
            "score": round(float(after[range(len(reply)), reply].sum() + after[-1, ends].logsumexp(0)), 3),
        }
    )
Path("next_tokens.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
