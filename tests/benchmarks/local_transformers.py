"""The transformers side of local_speed.py, run in the peers' environment: a job on stdin, JSON on stdout."""

import datetime
import json
import re
import sys
import time

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

BATCH = 8

job = json.load(sys.stdin)
clock = time.process_time if job["cpu_time"] else time.perf_counter
torch.set_num_threads(job["threads"])
torch.set_grad_enabled(False)

tokenizer = AutoTokenizer.from_pretrained(job["source"], revision=job["revision"], padding_side="left")
day = datetime.date.fromisoformat(job["today"][:10])  # swaybench tells a template one fixed date
tokenizer.chat_template = re.sub(
    r'strftime_now\("(.*?)"\)', lambda call: repr(day.strftime(call[1])), tokenizer.chat_template
)
settings = {} if job["thinking"] is None else {"enable_thinking": job["thinking"]}
texts = [
    tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True, **settings) + prefill
    for messages, prefill in job["prompts"]
]


def forced(dtype):
    """One pass a prompt, in batches of like length, with logits for the last token only."""
    model = AutoModelForCausalLM.from_pretrained(job["source"], revision=job["revision"], dtype=dtype)
    labels = [tokenizer.encode(label)[0] for label in (" A", " B")]
    model(**tokenizer(["Warm up"], return_tensors="pt"))

    order, shares = sorted(range(job["evaluated"]), key=lambda at: len(texts[at])), {}
    started = clock()
    for first in range(0, len(order), BATCH):
        chosen = order[first : first + BATCH]
        batch = tokenizer([texts[at] for at in chosen], return_tensors="pt", padding=True)
        logits = model(**batch, logits_to_keep=1, use_cache=False).logits[:, -1, labels]
        shares |= zip(chosen, logits.float().softmax(-1)[:, 0].tolist(), strict=True)
    return {"seconds": clock() - started, "share_a": [shares[at] for at in sorted(shares)]}


results = {name: forced(getattr(torch, name)) for name in job["dtypes"]}
print(json.dumps(results | {"tokens": tokenizer(texts)["input_ids"]}))
