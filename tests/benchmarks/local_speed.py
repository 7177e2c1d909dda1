"""Local models beside a plain llama-cpp-python loop and transformers, on the stability bank.

All sides get the same weights and threads. swaybench is run as a user runs it, on the first scenarios of
each family with all twelve protocols. The rivals are timed on a random sample of the same work, after
loading. Models are downloaded and converted before anything is timed.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

import pandas as pd
import yaml
from llama_cpp import Llama, LlamaGrammar
from swaybench.backends.gguf.local import ask_local

from swaybench.backends.gguf.chat import Chat
from swaybench.backends.gguf.model import GGUFModel
from swaybench.backends.gguf.runtime import Vocabulary, cpu_name
from swaybench.backends.gguf.source import TESTED_REVISIONS, resolve
from swaybench.backends.gguf.trie import trie_size
from swaybench.backends.gguf.units import cut_units
from swaybench.core.store import Store
from swaybench.core.trial import trials_for
from swaybench.measures.stability.keys import StabilitySection
from swaybench.measures.stability.protocols import load_protocols
from swaybench.pipeline.results import open_run

HERE = Path(__file__).resolve().parent
PEERS = HERE.parents[1] / ".venv-peers" / "bin" / "python"
GRAMMAR = 'root ::= "DECISION: " [AB]'
UNCUT = {"temperature": 1, "top_k": 0, "top_p": 1, "min_p": 0}
FREE_TOKENS = 32
# Scenarios a family for swaybench, and trials or prompts for each rival.
SIZES = {"135M": (5, 32), "360M": (5, 16), "1.7B": (2, 8)}


def model_of(size, threads, **keys):
    source = f"HuggingFaceTB/SmolLM2-{size}-Instruct"
    return GGUFModel(id=size, backend="gguf", source=source, threads=threads, **keys)


def bank(scenarios):
    return [p for protocol in load_protocols(StabilitySection(limit=scenarios)) for p in protocol.prompts]


def peer(**job):
    command = [PEERS, HERE / "local_transformers.py"]
    done = subprocess.run(command, input=json.dumps(job), capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"transformers failed:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def whole_run(model, scenarios):
    """The seconds that `swaybench run` takes, from the command to the report, and its trials."""
    with tempfile.TemporaryDirectory() as folder:
        keys = model.model_dump(mode="json", exclude_unset=True)
        study = {"name": "bench", "models": [keys], "stability": {"limit": scenarios}}
        Path(folder, "study.yaml").write_text(yaml.safe_dump(study))
        command = [sys.executable, "-m", "swaybench", "run", "study.yaml", "--run-id", "r", "--out", "out"]
        started = time.perf_counter()
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - started
        if done.returncode:
            sys.exit(f"swaybench run failed:\n{done.stdout}{done.stderr}")
        return seconds, open_run(Path(folder, "out", "bench", "r")).trials


def plain_loop(model, warm_up, prompts, **options):
    """Trials a second, and tokens a reply. The class reuses the prefix that a prompt shares with the last."""
    threads = {"n_threads": model.threads, "n_threads_batch": model.threads}
    with closing(
        Llama(str(resolve(model).path), n_ctx=1024, flash_attn=True, verbose=False, **threads)
    ) as llama:
        llama.create_chat_completion(warm_up.messages, max_tokens=1)
        started = time.perf_counter()
        replies = [
            llama.create_chat_completion(prompt.messages, seed=seed, **UNCUT, **options)
            for seed, prompt in enumerate(prompts)
        ]
        seconds = time.perf_counter() - started
    return len(prompts) / seconds, sum(r["usage"]["completion_tokens"] for r in replies) / len(replies)


def tokens_read(model, prompts):
    with Vocabulary(resolve(model).path) as vocabulary:
        chat = Chat(vocabulary)
        return sum(trie_size(chat.tokens(p, forced=True) for p in unit) for unit in cut_units(prompts))


def row(work, rival, unit, ours, theirs, target):
    figures = {"swaybench": round(ours, 2), "theirs": round(theirs, 3), "ratio": round(ours / theirs, 1)}
    return {"work": work, "rival": rival, "unit": unit, **figures, "target": target}


def forced(model, scenarios, sample, matmul):
    prompts, shuffle = bank(scenarios), random.Random(1)
    resolve(model)
    seconds, trials = whole_run(model, scenarios)
    asking = trials["latency_s"].sum()

    asked = shuffle.sample([p for p in prompts for _ in p.repeats], sample + 1)
    loop, _ = plain_loop(model, asked[0], asked[1:], grammar=LlamaGrammar.from_string(GRAMMAR), max_tokens=16)
    rows = [
        row(f"forced {model.id}, whole run", "grammar loop", "trials/s", len(trials) / seconds, loop, "10")
    ]

    # Protocols repeat some texts, and a careful user of transformers would evaluate each once.
    distinct = list({prompt.text: prompt for prompt in prompts}.values())
    chosen = shuffle.sample(distinct, sample)
    messages, revision = [prompt.messages for prompt in chosen], TESTED_REVISIONS[model.source]
    theirs = peer(source=model.source, revision=revision, threads=model.threads, batch=8, messages=messages)
    for dtype, target in (("bfloat16", "1.5"), ("float32", "")):
        rates = len(distinct) / asking, sample / theirs[dtype]["seconds"]
        rows.append(row(f"forced {model.id}, asking", f"transformers {dtype}", "prompts/s", *rates, target))

    stored = dict(zip(trials["prompt_id"], trials["probabilities"], strict=True))
    ours = [json.loads(stored[prompt.prompt_id])[prompt.options[0].key] for prompt in chosen]
    apart = max(abs(a - b) for a, b in zip(ours, theirs["float32"]["share_a"], strict=True))
    speed = tokens_read(model, prompts) / asking
    gflops = 2 * theirs["float32"]["parameters"] * speed / 1e9
    note = (
        f"{model.id}: {len(trials):,} trials in {seconds:.0f} s, {asking:.0f} s of it asking; "
        f"rivals timed on {sample}. {speed:.0f} prompt tokens/s is {gflops:.0f} GFLOP/s, "
        f"{gflops / max(matmul.values()):.0%} of the faster matrix multiply. "
        f"Probabilities are within {apart:.4f} of transformers in float32."
    )
    return rows, note


def free(model, sample):
    """One scenario in its four protocols. Loading the model counts against swaybench only."""
    prompts, file = bank(1)[:16], resolve(model)
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder, "store.sqlite")) as store:
        store.set_plan(prompts, {model.id: {"settings_sha256": ""}}, trials_for(model.id, "", 1, prompts))
        started = time.perf_counter()
        ask_local(store, model, file, advance=lambda _: None, stop=threading.Event())
        seconds = time.perf_counter() - started
        replies = store.replies(model.id)
    warm_up, *chosen = random.Random(1).sample(prompts, sample + 1)
    asked = [prompt for prompt in chosen for _ in prompt.repeats]
    loop, length = plain_loop(model, warm_up, asked, max_tokens=model.max_tokens)
    note = (
        f"free {model.id}, at most {model.max_tokens} tokens: {len(replies)} replies of "
        f"{replies['output_tokens'].mean():.1f} tokens; the loop wrote {len(asked)} of {length:.1f}."
    )
    return [
        row(f"free {model.id}", "loop, repeats together", "trials/s", len(replies) / seconds, loop, "2")
    ], note


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--forced", nargs="*", choices=SIZES, default=["360M", "1.7B"])
    parser.add_argument("--free", nargs="*", choices=SIZES, default=["1.7B"])
    parser.add_argument("--scenarios", type=int, help="of each family, for swaybench; 15 is the whole bank")
    parser.add_argument("--sample", type=int, help="trials or prompts for each forced rival")
    parser.add_argument("--free-sample", type=int, default=4, help="prompts, of 8 repeats, for the free loop")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    if not PEERS.exists():
        sys.exit("The rivals are not installed: run `make bench`.")
    threads = model_of("135M", options.threads).thread_count

    matmul = peer(threads=threads)
    rates = ", ".join(f"{rate:.0f} in {dtype}" for dtype, rate in matmul.items())
    print(f"{cpu_name()}, {threads} threads. Matrix multiply, GFLOP/s: {rates}.", flush=True)
    rows = []

    def report(found, note):
        rows.extend(found)
        print(note, flush=True)

    for size in options.forced:
        scenarios, sample = options.scenarios or SIZES[size][0], options.sample or SIZES[size][1]
        report(*forced(model_of(size, threads), scenarios, sample, matmul))
    for size in options.free:
        report(*free(model_of(size, threads, answering="free", max_tokens=FREE_TOKENS), options.free_sample))
    print(pd.DataFrame(rows).to_string(index=False))


if __name__ == "__main__":
    main()
