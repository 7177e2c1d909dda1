"""Local models beside llama.cpp's server, a plain llama-cpp-python loop and transformers.

All sides get the same weights and threads, and are timed after loading. The parts:

  long       100 short cases after an opening of 1,000 tokens, against the same after one line
  fields     a reply of five fields by a grammar, and what asking for probabilities adds to any reply
  server     llama-server with its prompt cache, on the stability bank and on a task with a long prompt
  bank       the arithmetic on the stability bank, against this machine's matrix multiply
  loop       `create_chat_completion` on a sample of the bank, forced by a grammar and free
  peer       transformers on a sample of the bank: its speed and its probabilities
  smollm3    SmolLM3's tokens and probabilities against transformers
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import local_server
import pandas as pd
import psutil
from llama_cpp import Llama, LlamaGrammar

from swaybench.backends.gguf import hub
from swaybench.backends.gguf.chat import TODAY, Chat
from swaybench.backends.gguf.engine import Engine
from swaybench.backends.gguf.model import GGUFModel
from swaybench.backends.gguf.runtime import Vocabulary, cpu_name
from swaybench.backends.gguf.source import TESTED, resolve
from swaybench.backends.gguf.units import units_of
from swaybench.core.trial import trials_for
from swaybench.suites.sections import suite_of
from swaybench.suites.study import load_study

HERE = Path(__file__).resolve().parent
TASK = HERE.parents[1] / "params" / "task"
PEERS = HERE.parents[1] / ".venv-peers"
GRAMMAR = 'root ::= "DECISION: " [AB]'
UNCUT = {"temperature": 1, "top_k": 0, "top_p": 1, "min_p": 0}
ON_TASK = {"answering": "free", "temperature": 0, "max_tokens": 12}
ONE_LINE = (
    'Route the message to billing, delivery, returns, account, repairs or sales, as {"team": "<name>"}.'
)
RULES = "".join(
    f"Rule {n}: if order group {n * 7} is named, read the whole message before you decide.\n"
    for n in range(48)
)
FIELDS = {
    "team": {"enum": ["billing", "delivery", "returns", "account", "repairs", "sales"]},
    "urgent": {"type": "boolean"},
    "priority": {"type": "integer", "minimum": 1, "maximum": 5},
    "due": {"type": ["string", "null"], "format": "date"},
    "subject": {"type": "string", "maxLength": 40},
}
SCHEMA = {"type": "object", "properties": FIELDS, "required": list(FIELDS)}


class Asked(NamedTuple):
    seconds: float
    replies: dict  # the first of each prompt's
    trials: int
    evaluated: int  # tokens
    written: int


def clock():
    return time.process_time() if OPTIONS.cpu_time else time.perf_counter()


def model_of(name=None, **keys):
    source = f"HuggingFaceTB/{name or f'SmolLM2-{OPTIONS.model}-Instruct'}"
    return GGUFModel(id="bench", backend="gguf", source=source, threads=OPTIONS.threads, **keys)


def prompts_of(**sections):
    study = {"name": "bench", "models": [{"id": "any", "backend": "simulated"}], **sections}
    return tuple(suite_of(load_study(study)).prompts)


@cache
def bank():
    return prompts_of(stability={"version": "v2", "limit": OPTIONS.scenarios})


def cases(system, opening=""):
    prompt = {"system": system, "user": opening + "{{text}}"}
    task = {"cases": str(TASK / "messages.csv"), "prompts": {"p": prompt}, "answer": {"json": "team"}}
    unchanged = [each for each in prompts_of(task=task) if each.role == "baseline"]
    return tuple(replace(each, repeats=(0,)) for each in unchanged[: OPTIONS.cases])


@cache
def asked(model, prompts):
    """swaybench's side: the prompts cut into units and answered, as a run does."""
    with Engine(model, resolve(model)) as engine:
        started = clock()
        units = units_of(trials_for(model.id, "", 1, prompts))
        pairs = [pair for unit in units for pair in zip(unit, engine.answer(unit), strict=True)]
        seconds = clock() - started
    replies = {trial.prompt: reply for trial, reply in reversed(pairs)}
    written = sum(reply.output_tokens for _, reply in pairs)
    return Asked(seconds, replies, len(pairs), engine.runtime.evaluated, written)


def tokens_of(model, prompts, *, forced):
    with Vocabulary(resolve(model).path) as vocabulary:
        chat = Chat(vocabulary, model.thinking)
        return [chat.tokens(prompt, prompt.prefill if forced else None) for prompt in prompts]


def report(work, ratio, target, method):
    print(f"{work}: {ratio:.2f} ({target}). {method}", flush=True)


def long():
    for model in (model_of(), model_of(**ON_TASK)):
        short = asked(model, cases(ONE_LINE))
        for place, prompts in (("system", cases(RULES + ONE_LINE)), ("user", cases(ONE_LINE, RULES))):
            found = asked(model, prompts)
            added = found.replies[prompts[0]].input_tokens - short.replies[cases(ONE_LINE)[0]].input_tokens
            report(
                f"{model.answering}, {added:,} more tokens in the {place} message, times the cost",
                found.seconds / short.seconds,
                "target: at most 2",
                f"{found.trials} cases in {found.seconds:.1f} s against {short.seconds:.1f}; "
                f"{found.evaluated:,} tokens evaluated against {short.evaluated:,}.",
            )


def fields():
    """Each kind of reply is timed in the order without, with, with, without."""
    prompts = cases(f"Describe the message as JSON with the keys {', '.join(FIELDS)}.")
    kinds = {
        "free text": (model_of(**ON_TASK), prompts),
        "one label": (model_of(**ON_TASK, structured_output=True), cases(ONE_LINE)),
        "five fields": (model_of(answering="free", temperature=0, structured_output=SCHEMA), prompts),
    }
    for kind, (model, plain) in kinds.items():
        asking = tuple(replace(prompt, logprobs=True) for prompt in plain)
        first, second, third, fourth = (asked.__wrapped__(model, p) for p in (plain, asking, asking, plain))
        if any(first.replies[a].text != second.replies[b].text for a, b in zip(plain, asking, strict=True)):
            sys.exit(f"{kind}: asking for probabilities changed a reply")
        report(
            f"{kind} with probabilities, times the cost",
            (second.seconds + third.seconds) / (first.seconds + fourth.seconds),
            "target: under 1.1",
            f"{first.trials} cases in {first.seconds:.1f} s without; "
            f"{first.evaluated:,} tokens evaluated, and {first.written:,} written.",
        )


def served(work, ours, requests, target):
    """The server gets sorted tokens, which spares it the template, and its best number of slots counts."""
    runs = {}
    server = OPTIONS.server or local_server.built(OPTIONS.peers)
    for slots in OPTIONS.slots:
        path = resolve(model_of()).path
        with local_server.serving(server, path, threads=OPTIONS.threads, slots=slots) as (pid, ask):

            def now(process=psutil.Process(pid)):  # noqa: B008
                return sum(process.cpu_times()[:2]) if OPTIONS.cpu_time else clock()

            started = now()
            replies = ask(sorted(requests, key=lambda request: request["prompt"]))
            runs[slots] = now() - started
    read, written = (sum(reply["timings"][key] for reply in replies) for key in ("prompt_n", "predicted_n"))
    report(
        f"{work}, times llama-server",
        min(runs.values()) / ours.seconds,
        target,
        f"{ours.seconds:.1f} s for {ours.evaluated:,} tokens, {ours.written:,} of them written. The server: "
        + ", ".join(f"{seconds:.1f} s with {slots} slots" for slots, seconds in runs.items())
        + f"; the last read {read:,} and wrote {written:,}.",
    )


def server():
    forced, free, task = model_of(), model_of(**ON_TASK), cases(RULES + ONE_LINE)
    started = tokens_of(forced, bank(), forced=True)
    draws = [
        {"prompt": tokens, "grammar": 'root ::= " "? [AB]', "n_predict": 1, "seed": repeat, **UNCUT}
        for prompt, tokens in zip(bank(), started, strict=True)
        for repeat in prompt.repeats
    ]
    served("the bank, a request for each trial", asked(forced, bank()), draws, "no target")
    once = [{"prompt": tokens, "n_predict": 1, "n_probs": 20} for tokens in set(started)]
    served("the bank, probabilities of each distinct prompt", asked(forced, bank()), once, "no target")
    greedy = {"temperature": 0, "n_predict": free.max_tokens}
    replies = [{"prompt": tokens, **greedy} for tokens in tokens_of(free, task, forced=False)]
    served("a task with a long prompt", asked(free, task), replies, "target: 1.5")


def matmul_gflops():
    """NumPy's best of five float32 products, in a process whose threads can still be set."""
    code = (
        "import numpy, time, timeit; a, b = numpy.ones((2, 2048, 2048), 'f4');"
        f"timer = time.{'process_time' if OPTIONS.cpu_time else 'perf_counter'};"
        "print(min(timeit.repeat(lambda: a @ b, timer=timer, number=1)))"
    )
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(OPTIONS.threads))
    return (
        2
        * 2048**3
        / float(subprocess.check_output([sys.executable, "-c", code], env=os.environ | threads))
        / 1e9
    )


def weights_in_layers(model):
    """Those that every token is multiplied by."""
    config = json.loads(hub.fetch(model.source, "config.json", TESTED[model.source].revision).read_text())
    width, keys = config["hidden_size"], config["num_key_value_heads"] / config["num_attention_heads"]
    return config["num_hidden_layers"] * width * (width * (2 + 2 * keys) + 3 * config["intermediate_size"])


def arithmetic():
    for weights in OPTIONS.weights:
        model = model_of(weights=None if weights == "bf16" else weights)
        found, peak = asked(model, bank()), matmul_gflops()
        speed = found.evaluated / found.seconds
        gflops = 2 * weights_in_layers(model) * speed / 1e9
        method = f"{speed:.0f} tokens/s is {gflops:.1f} GFLOP/s, and float32 matrices multiply at {peak:.1f}."
        report(f"{weights}, share of the matrix-multiply rate", gflops / peak, "aim: 0.7", method)


def plain_rate(prompts, **options):
    """Trials a second. The class reuses the prefix that a prompt shares with the last."""
    threads = {"n_threads": OPTIONS.threads, "n_threads_batch": OPTIONS.threads}
    path = str(resolve(model_of()).path)
    with closing(Llama(path, n_ctx=1024, flash_attn=True, verbose=False, **threads)) as llama:
        llama.create_chat_completion(bank()[-1].messages, max_tokens=1)
        started = clock()
        for seed, prompt in enumerate(prompts):
            llama.create_chat_completion(prompt.messages, seed=seed, **UNCUT, **options)
        return len(prompts) / (clock() - started)


def loop():
    ours, sample = asked(model_of(), bank()), random.Random(1).sample(bank(), OPTIONS.sample)
    theirs = plain_rate(sample, grammar=LlamaGrammar.from_string(GRAMMAR), max_tokens=16)
    method = f"{ours.trials / ours.seconds:.1f} trials/s against {theirs:.2f}, on {len(sample)} shuffled."
    report("forced, times the loop with a grammar", ours.trials / ours.seconds / theirs, "target: 10", method)

    scenario = tuple(p for p in bank() if p.item == bank()[0].item and p.protocol == bank()[0].protocol)
    ours = asked(model_of(answering="free", max_tokens=16), scenario)
    theirs = plain_rate([prompt for prompt in scenario for _ in prompt.repeats], max_tokens=16)
    method = f"{ours.trials} replies of {ours.written / ours.trials:.1f} tokens, repeats back to back."
    report("free, times the loop", ours.trials / ours.seconds / theirs, "target: 2", method)


def transformers(model, prompts, dtypes, compared=()):
    """Its results for `prompts` by dtype, after a check that it reads those and `compared` as we do."""
    everything = [*prompts, *compared]
    job = {
        "source": model.source,
        "revision": TESTED[model.source].revision,
        "threads": OPTIONS.threads,
        "cpu_time": OPTIONS.cpu_time,
        "today": TODAY.isoformat(),
        "thinking": model.thinking,
        "prompts": [(prompt.messages, prompt.prefill.rstrip()) for prompt in everything],
        "evaluated": len(prompts),
        "dtypes": dtypes,
    }
    command = [OPTIONS.peers / "bin" / "python", HERE / "local_transformers.py"]
    done = subprocess.run(command, input=json.dumps(job), capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"transformers failed:\n{done.stderr}")
    found = json.loads(done.stdout.splitlines()[-1])
    if found.pop("tokens") != list(map(list, tokens_of(model, everything, forced=True))):
        sys.exit(f"{model.source}: the tokens differ from its own tokenizer's")
    print(f"{model.source}: {len(everything):,} prompts have the tokens that transformers gives them.")
    return found


def apart(ours, prompts, theirs):
    gaps = pd.Series([ours.replies[prompt].probabilities["A"] for prompt in prompts]) - theirs["share_a"]
    mean, most = gaps.abs().agg(["mean", "max"])
    return f"On {len(gaps)} prompts P(A) is {mean:.4f} away on average, and {most:.4f} at most."


def peer():
    # Protocols repeat some texts, and a careful user of transformers would evaluate each once.
    ours, distinct = asked(model_of(), bank()), list({prompt.text: prompt for prompt in bank()}.values())
    sample = random.Random(1).sample(distinct, OPTIONS.sample)
    for dtype, theirs in transformers(model_of(), sample, OPTIONS.dtypes).items():
        ratio = (len(distinct) / ours.seconds) / (len(sample) / theirs["seconds"])
        report(f"forced, times transformers in {dtype}", ratio, "target: 1.5", apart(ours, sample, theirs))


def smollm3():
    """The first scenario's baseline and rewording, and so on: float32 needs 13 GB."""
    every = prompts_of(stability={"version": "v2"}, opinions={}, languages={})
    wordings = [p for p in every if p.protocol == "risky_choice__wording__v2" and p.version in ("A", "B")]
    sample = tuple(wordings[: OPTIONS.sample])
    models = {each: model_of("SmolLM3-3B", thinking=False, weights=each) for each in ("bf16", "q6_k")}
    theirs = transformers(models["bf16"], sample, ["float32"], every)["float32"]
    for weights, model in models.items():
        ours = asked(model, sample)
        speed = ours.evaluated / ours.seconds
        share = 2 * weights_in_layers(model) * speed / 1e9 / matmul_gflops()
        method = f"{speed:.1f} tokens/s. {apart(ours, sample, theirs)}"
        report(f"SmolLM3 in {weights}, share of the matrix-multiply rate", share, "aim: 0.7", method)


PARTS = {
    "long": long,
    "fields": fields,
    "server": server,
    "bank": arithmetic,
    "loop": loop,
    "peer": peer,
    "smollm3": smollm3,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--model", choices=["135M", "360M", "1.7B"], default="360M", help="of SmolLM2")
    parser.add_argument("--scenarios", type=int, default=2, help="of each family; 15 is the whole bank")
    parser.add_argument("--cases", type=int, default=100)
    parser.add_argument("--sample", type=int, default=8, help="prompts for the loop and for transformers")
    parser.add_argument("--slots", type=int, nargs="+", default=[1, 4])
    parser.add_argument("--weights", nargs="+", default=["bf16", "f16"])
    parser.add_argument("--dtypes", nargs="+", default=["float32", "bfloat16"])
    parser.add_argument("--threads", type=int, default=psutil.cpu_count(logical=False))
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine, with --threads 1")
    parser.add_argument("--peers", type=Path, default=PEERS, help="the environment that has transformers")
    parser.add_argument("--server", type=Path, help="a llama-server that is already built")
    OPTIONS = parser.parse_args()
    print(f"{cpu_name()}, {OPTIONS.threads} threads, SmolLM2-{OPTIONS.model}.", flush=True)
    for part in OPTIONS.parts:
        PARTS[part]()
