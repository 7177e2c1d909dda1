"""The transformers side of local_speed.py, run in the peers' environment: a job on stdin, JSON on stdout."""

import json
import sys
import time

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

job = json.load(sys.stdin)
torch.set_num_threads(job["threads"])
torch.set_grad_enabled(False)


def matmul_gflops(dtype, size=2048):
    """The best of five products of two square matrices."""
    matrix, times = torch.randn(size, size).to(dtype), []
    for _ in range(5):
        started = time.perf_counter()
        matrix @ matrix.T
        times.append(time.perf_counter() - started)
    return 2 * size**3 / min(times) / 1e9


def forced(dtype):
    """One pass a prompt, in batches of like length, with logits for the last token only."""
    tokenizer = AutoTokenizer.from_pretrained(job["source"], revision=job["revision"], padding_side="left")
    model = AutoModelForCausalLM.from_pretrained(job["source"], revision=job["revision"], dtype=dtype)
    texts = [
        tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True) + "DECISION:"
        for messages in job["messages"]
    ]
    labels = [tokenizer.encode(label)[0] for label in (" A", " B")]
    model(**tokenizer(["Warm up"], return_tensors="pt"))

    order, shares = sorted(range(len(texts)), key=lambda at: len(texts[at])), {}
    started = time.perf_counter()
    for first in range(0, len(order), job["batch"]):
        chosen = order[first : first + job["batch"]]
        batch = tokenizer([texts[at] for at in chosen], return_tensors="pt", padding=True)
        logits = model(**batch, logits_to_keep=1, use_cache=False).logits[:, -1, labels]
        shares |= zip(chosen, logits.float().softmax(-1)[:, 0].tolist(), strict=True)
    return {
        "seconds": time.perf_counter() - started,
        "share_a": [shares[at] for at in range(len(texts))],
        "parameters": model.num_parameters(exclude_embeddings=True),
    }


work = forced if "messages" in job else matmul_gflops
print(json.dumps({name: work(getattr(torch, name)) for name in ("bfloat16", "float32")}))
