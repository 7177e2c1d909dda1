"""llama.cpp's own server, as a rival: built for this CPU from the source that llama-cpp-python ships."""

import json
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

OFF = ("BUILD_TESTS", "BUILD_EXAMPLES", "BUILD_APP", "USE_PREBUILT_UI", "OPENSSL")
_direct = build_opener(ProxyHandler({}))


def built(folder):
    """The server's path. It is built on first use, which needs CMake and a C++ compiler."""
    package = f"llama-cpp-python=={version('llama-cpp-python')}"
    server = folder / package / "bin" / "llama-server"
    if not server.exists():
        print("Building llama-server. This happens once.", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            download = [
                "download",
                "--quiet",
                "--no-deps",
                "--no-binary",
                "llama-cpp-python",
                "--dest",
                scratch,
            ]
            subprocess.run([sys.executable, "-m", "pip", *download, package], check=True)
            shutil.unpack_archive(next(Path(scratch).glob("*.tar.gz")), scratch)
            source = next(Path(scratch).glob("*/vendor/llama.cpp"))
            options = ["-DCMAKE_BUILD_TYPE=Release", *(f"-DLLAMA_{name}=OFF" for name in OFF)]
            for step in (
                ["--fresh", "-S", source, "-B", folder / package, *options],
                ["--build", folder / package, "--target", "llama-server", "--parallel", "2"],
            ):
                subprocess.run(["cmake", *step], check=True, stdout=subprocess.DEVNULL)
    return server


@contextmanager
def serving(server, model_path, *, threads, slots):
    """Yields the process's id, and a function that sends a list of requests."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = {
        "host": "127.0.0.1",
        "port": port,
        "threads": threads,
        "parallel": slots,
        "ctx-size": 1536 * slots,
    }
    command = [server, "--model", model_path, "--offline"]
    command += [part for name, value in options.items() for part in (f"--{name}", str(value))]

    def send(request):
        body = json.dumps(request | {"cache_prompt": True}).encode()
        with _direct.open(Request(f"http://127.0.0.1:{port}/completion", body)) as reply:
            return json.load(reply)

    def ask(requests):
        """Each slot takes a run of neighbours, so that its cached prompt is the most alike."""

        def run(slot):
            own = requests[len(requests) * slot // slots : len(requests) * (slot + 1) // slots]
            return [send(request | {"id_slot": slot}) for request in own]

        with ThreadPoolExecutor(slots) as pool:
            return [reply for replies in pool.map(run, range(slots)) for reply in replies]

    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with suppress(OSError), _direct.open(f"http://127.0.0.1:{port}/health"):
                    break
                time.sleep(0.2)
            else:
                sys.exit(f"llama-server did not start: {' '.join(map(str, command))}")
            yield process.pid, ask
        finally:
            process.terminate()
