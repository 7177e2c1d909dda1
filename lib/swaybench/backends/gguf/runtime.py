"""A model loaded into llama.cpp. This is the only module that calls its C interface."""

import ctypes
import os
import platform
import re
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Self

import llama_cpp
import numpy as np

from swaybench.backends.gguf.trie import Step
from swaybench.core.errors import InputError, SwaybenchError

BATCH = 512  # tokens in one call
SEQUENCES = 256  # llama.cpp's own limit

_ERROR_LEVEL = 4  # GGML_LOG_LEVEL_ERROR
_errors: deque[str] = deque(maxlen=8)


@llama_cpp.llama_log_callback
def _keep_errors(level: int, text: bytes, _: ctypes.c_void_p) -> None:
    if level == _ERROR_LEVEL:
        _errors.append(text.decode(errors="replace").strip())


def _cause() -> str:
    """The first error that llama.cpp logged: the later ones only repeat that it failed."""
    return re.sub(r"^\w+: ", "", _errors[0]) if _errors else "no cause given"


class Stopped(Exception):
    """The caller asked for the work to end."""


def cpu_name() -> str:
    with suppress(OSError):
        if found := re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE):
            return found[1]
    return platform.processor() or platform.machine()


def cpu_features() -> list[str]:
    """The instruction sets and kernels that this build of llama.cpp uses."""
    return re.findall(r"(\w+) = 1\b", llama_cpp.llama_print_system_info().decode())


def library_version() -> str:
    return f"llama-cpp-python {llama_cpp.__version__}"


def _start() -> None:
    llama_cpp.llama_log_set(_keep_errors, ctypes.c_void_p())
    llama_cpp.llama_backend_init()
    _errors.clear()


def quantise(source: Path, target: Path, weights: str) -> None:
    _start()
    params = llama_cpp.llama_model_quantize_default_params()
    params.ftype = getattr(llama_cpp, f"LLAMA_FTYPE_MOSTLY_{weights.upper()}")
    if llama_cpp.llama_model_quantize(os.fsencode(source), os.fsencode(target), ctypes.pointer(params)):
        raise OSError(_cause())


class Vocabulary:
    """A file's tokens and chat template, without its weights. Use it in a `with` block."""

    def __init__(self, path: Path, *, gpu_layers: int | None = None) -> None:
        _start()
        params = llama_cpp.llama_model_default_params()
        params.vocab_only = gpu_layers is None
        params.n_gpu_layers = gpu_layers or 0
        model = llama_cpp.llama_model_load_from_file(os.fsencode(path), params)
        if not model:
            raise InputError(
                f"{path}: llama.cpp cannot load this file ({_cause()}). "
                "If it is damaged or cut short, delete it and fetch it again."
            )
        self.name = path.name
        self._model = model
        self._held = ExitStack()
        self._held.callback(llama_cpp.llama_model_free, model)
        self._vocab = llama_cpp.llama_model_get_vocab(model)
        self.size = llama_cpp.llama_vocab_n_tokens(self._vocab)
        self.bos = llama_cpp.llama_vocab_bos(self._vocab)
        self.eos = llama_cpp.llama_vocab_eos(self._vocab)
        self.adds_bos = llama_cpp.llama_vocab_get_add_bos(self._vocab)
        self.template = (llama_cpp.llama_model_chat_template(model, None) or b"").decode(errors="replace")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def tokenize(self, text: str, *, special: bool) -> list[int]:
        """With `special`, the text of a control token becomes that token."""
        data = text.encode(errors="replace")
        room = 3 * len(data) + 8  # byte tokens can spell a space in three
        tokens = (llama_cpp.llama_token * room)()
        return tokens[: llama_cpp.llama_tokenize(self._vocab, data, len(data), tokens, room, False, special)]

    @cached_property
    def pieces(self) -> list[bytes]:
        """Each token's bytes."""
        buffer = ctypes.create_string_buffer(4096)
        write = llama_cpp.llama_token_to_piece
        sizes = (write(self._vocab, token, buffer, len(buffer), 0, True) for token in range(self.size))
        return [ctypes.string_at(buffer, max(size, 0)) for size in sizes]

    @cached_property
    def controls(self) -> list[int]:
        """The tokens that mark a conversation's structure."""
        marks = llama_cpp.LLAMA_TOKEN_ATTR_CONTROL | llama_cpp.LLAMA_TOKEN_ATTR_UNKNOWN
        return [t for t in range(self.size) if llama_cpp.llama_vocab_get_attr(self._vocab, t) & marks]

    def ends_reply(self, token: int) -> bool:
        return llama_cpp.llama_vocab_is_eog(self._vocab, token)


class Runtime(Vocabulary):
    """The weights, and one cache of `cells` tokens that up to SEQUENCES sequences share."""

    def __init__(self, path: Path, *, context: int, threads: int, gpu_layers: int) -> None:
        if gpu_layers and not llama_cpp.llama_supports_gpu_offload():
            raise InputError(
                "`gpu_layers` is set, but llama-cpp-python was built without GPU support or finds no GPU; "
                "remove the key, or build it for your GPU"
            )
        super().__init__(path, gpu_layers=gpu_layers)
        self.cells = context
        self.trained_context = llama_cpp.llama_model_n_ctx_train(self._model)
        self.stop = threading.Event()
        self.evaluated = 0
        try:
            self._open_context(threads)
        except BaseException:
            self._held.close()
            raise

    def _open_context(self, threads: int) -> None:
        unsupported = ("is_recurrent", "is_hybrid", "is_diffusion", "has_encoder")
        if any(getattr(llama_cpp, f"llama_model_{kind}")(self._model) for kind in unsupported):
            raise InputError(
                f"{self.name}: only decoder-only transformers run here. "
                "Serve this model with llama.cpp's server and use `backend: openai`."
            )
        params = llama_cpp.llama_context_default_params()
        params.n_ctx = max(self.cells, BATCH)
        params.n_batch = params.n_ubatch = BATCH
        params.n_seq_max = params.n_outputs_max = SEQUENCES
        params.n_threads = params.n_threads_batch = threads
        params.kv_unified = True
        self._context = llama_cpp.llama_init_from_model(self._model, params)
        if not self._context:
            raise SwaybenchError(
                f"{self.name}: cannot start the model ({_cause()}); try a smaller `context` or `gpu_layers`"
            )
        self._held.callback(llama_cpp.llama_free, self._context)
        self._memory = llama_cpp.llama_get_memory(self._context)
        self._batch = llama_cpp.llama_batch_init(BATCH, 0, SEQUENCES)
        self._held.callback(llama_cpp.llama_batch_free, self._batch)

    def clear(self) -> None:
        # Forgetting the cells is enough: attention masks whatever they still hold.
        llama_cpp.llama_memory_clear(self._memory, False)

    def fork(self, sequence: int, copy: int) -> None:
        """Let the unused sequence `copy` share all that `sequence` has read."""
        llama_cpp.llama_memory_seq_cp(self._memory, sequence, copy, -1, -1)

    def evaluate(self, steps: Sequence[Step]) -> Iterator[np.ndarray]:
        """The logits after each step that wants them, in order. Each is valid until the next is taken."""
        for chunk in _batches(steps):
            if self.stop.is_set():
                raise Stopped
            self._decode(chunk)
            for place, step in enumerate(chunk):
                if step.wanted:
                    row = llama_cpp.llama_get_logits_ith(self._context, place)
                    logits = np.ctypeslib.as_array(row, (self.size,))
                    if not np.isfinite(logits.max()):
                        raise InputError(
                            f"{self.name}: the model computes no numbers; its weights are damaged"
                        )
                    yield logits

    def _decode(self, steps: Sequence[Step]) -> None:
        batch = self._batch
        batch.n_tokens = len(steps)
        tokens, positions, counts, wanted = batch.token, batch.pos, batch.n_seq_id, batch.logits
        for place, step in enumerate(steps):
            tokens[place], positions[place], wanted[place] = step.token, step.position, step.wanted
            counts[place] = len(step.sequences)
            members = batch.seq_id[place]
            for at, sequence in enumerate(step.sequences):
                members[at] = sequence
        _errors.clear()
        if status := llama_cpp.llama_decode(self._context, batch):
            raise SwaybenchError(f"{self.name}: llama.cpp stopped with status {status} ({_cause()})")
        self.evaluated += len(steps)


def _batches(steps: Sequence[Step]) -> Iterator[Sequence[Step]]:
    """Runs of at most BATCH steps, of which at most SEQUENCES want logits."""
    start = wanted = 0
    for end, step in enumerate(steps):
        if end - start == BATCH or wanted + step.wanted > SEQUENCES:
            yield steps[start:end]
            start, wanted = end, 0
        wanted += step.wanted
    if steps:
        yield steps[start:]
