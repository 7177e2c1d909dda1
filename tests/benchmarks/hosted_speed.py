"""Hosted throughput beside the bare openai SDK on threads, and Inspect AI.

A loopback server in its own process answers after 100 ms, and 64 calls are in flight, so 640 trials/s is
the ceiling. The prompts are the stability bank's. swaybench logs each call, holds a budget and stores every
reply; Inspect writes its default log; the SDK keeps its replies in memory. Imports are not timed.
"""

import argparse
import asyncio
import json
import multiprocessing
import socket
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from itertools import islice
from pathlib import Path
from statistics import median

import openai

from swaybench.backends.base import Sitting
from swaybench.backends.hosted.backend import OpenAIBackend
from swaybench.backends.hosted.model import OpenAIModel
from swaybench.core.store import Store
from swaybench.core.trial import trials_for
from swaybench.suites.stability.keys import StabilitySection
from swaybench.suites.stability.protocols import load_protocols

LATENCY_S, AT_ONCE = 0.1, 64
HERE = Path(__file__).resolve().parent
PEERS = HERE.parents[1] / ".venv-peers" / "bin" / "python"
REPLY = {
    "id": "c",
    "object": "chat.completion",
    "created": 0,
    "model": "asked",
    "choices": [
        {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "DECISION: A"}}
    ],
    "usage": {"prompt_tokens": 150, "completion_tokens": 5, "total_tokens": 155},
}


def serve(listener, latency_s=LATENCY_S):
    """The least that a server can do, so that it takes no core from the client."""
    body = json.dumps(REPLY)
    response = (
        f"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n{body}"
    )

    async def answer(reader, writer):
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while head := (await reader.readuntil(b"\r\n\r\n")).lower():
                await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
                await asyncio.sleep(latency_s)
                writer.write(response.encode())
        writer.close()

    async def forever():
        await (await asyncio.start_server(answer, sock=listener, backlog=1024)).serve_forever()

    asyncio.run(forever())


def timed(work):
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - cpu


def with_swaybench(url, trials):
    price = {"input": 2, "output": 10}
    model = OpenAIModel(
        id="m",
        backend="openai",
        model="asked",
        base_url=url,
        concurrency=AT_ONCE,
        max_tokens=64,
        price_per_mtok=price,
    )
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder, "store.sqlite")) as store:
        store.set_plan({trial.prompt for trial in trials}, {"m": {"settings_sha256": ""}}, trials)
        sitting = Sitting(store, threading.Event(), lambda *_: nullcontext(lambda count: None), 1, 1000)
        times = timed(lambda: OpenAIBackend(model).answer(trials, sitting))
        assert store.count_replies() == len(trials)
    return times


def with_sdk(url, trials):
    with openai.OpenAI(base_url=url, api_key="none") as client, ThreadPoolExecutor(AT_ONCE) as pool:

        def ask(trial):
            return client.chat.completions.create(
                model="asked", messages=trial.prompt.messages, max_tokens=64
            )

        return timed(lambda: list(pool.map(ask, trials)))


def with_inspect(url, trials):
    with tempfile.TemporaryDirectory() as folder:
        texts = Path(folder, "texts.json")
        texts.write_text(json.dumps([trial.prompt.text for trial in trials]))
        command = [PEERS, HERE / "hosted_inspect.py", url, texts, str(AT_ONCE), Path(folder, "logs")]
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, cwd=folder)
    return json.loads(done.stdout.splitlines()[-1])


def measure(url, count, rounds):
    """Each tool's median trials/s and CPU ms a trial."""
    prompts = [prompt for protocol in load_protocols(StabilitySection()) for prompt in protocol.prompts]
    trials = list(islice(trials_for("m", "", 1, prompts), count))
    tools = {"swaybench": with_swaybench, "openai SDK": with_sdk}
    for tool in tools.values():
        tool(url, trials[:AT_ONCE])
    turns = [(name, tool, trials) for _ in range(rounds) for name, tool in tools.items()]
    if PEERS.exists():
        turns.append(("Inspect AI", with_inspect, trials[: count // 4]))
    runs = {}
    for name, tool, asked in turns:
        wall, cpu = tool(url, asked)
        runs.setdefault(name, []).append((len(asked) / wall, 1000 * cpu / len(asked)))
    return {name: [median(column) for column in zip(*each, strict=True)] for name, each in runs.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=5760, help="Inspect AI gets a quarter of them, once")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        server = multiprocessing.Process(target=serve, args=(listener,), daemon=True)
        server.start()
        try:
            results = measure(
                f"http://127.0.0.1:{listener.getsockname()[1]}/v1", options.trials, options.rounds
            )
        finally:
            server.terminate()
    print("| hosted | trials/s | CPU ms a trial | swaybench's ratio | target |\n|---|---|---|---|---|")
    for name, (rate, cpu_ms) in results.items():
        target = {"openai SDK": "0.85x", "Inspect AI": "7x"}.get(name, "")
        print(f"| {name} | {rate:.0f} | {cpu_ms:.2f} | {results['swaybench'][0] / rate:.2f}x | {target} |")
    if "Inspect AI" not in results:
        print("Inspect AI was not measured: `make bench` installs it.")


if __name__ == "__main__":
    main()
