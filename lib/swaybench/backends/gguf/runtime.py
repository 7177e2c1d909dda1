"""A model loaded into llama.cpp. Only this module and `blas` call its C interface."""

import ctypes
import math
import os
import platform
import re
import threading
import weakref
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import llama_cpp
import numpy as np
from llama_cpp._ctypes_extensions import load_shared_library
from threadpoolctl import threadpool_limits

from swaybench.backends.gguf import blas
from swaybench.backends.gguf.kernels import gains_by_blas, usable
from swaybench.backends.gguf.trie import Room, Step, Tokens, shared
from swaybench.core.errors import InputError, SwaybenchError

LIBRARY = f"llama-cpp-python {llama_cpp.__version__}"
BATCH = 512  # tokens in one call
SEQUENCES = 256  # llama.cpp's own limit
_HOLDER = SEQUENCES - 1  # the sequence that keeps the opening
_OPENING_BATCH = 64  # the fewest tokens that llama.cpp's fast attention takes on a CPU
# An empty list of devices. With its default list, llama.cpp uses a GPU even for a model with no layer on it.
_NO_DEVICES = (ctypes.c_void_p * 1)()
# llama_token_data
_CANDIDATE = np.dtype([("id", np.int32), ("logit", np.float32), ("p", np.float32)])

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
    """The instruction sets and kernels that this build of llama.cpp has."""
    return re.findall(r"(\w+) = 1\b", llama_cpp.llama_print_system_info().decode())


class _HeaderOnly(ctypes.Structure):
    _fields_ = (("no_alloc", ctypes.c_bool), ("ctx", ctypes.c_void_p))


def weight_types(path: Path) -> set[str]:
    """Those of the file's tensors, such as `q6_k`; none if it is damaged. The gguf package takes seconds."""
    ggml = load_shared_library("ggml-base", llama_cpp.llama_cpp._base_path)
    ggml.gguf_init_from_file.restype = ctypes.c_void_p
    ggml.ggml_type_name.restype = ctypes.c_char_p
    _start()
    header = ctypes.c_void_p(ggml.gguf_init_from_file(os.fsencode(path), _HeaderOnly(no_alloc=True)))
    if not header:
        return set()
    tensors = map(ctypes.c_int64, range(ggml.gguf_get_n_tensors(header)))
    types = {ggml.gguf_get_tensor_type(header, tensor) for tensor in tensors}
    ggml.gguf_free(header)
    return {ggml.ggml_type_name(each).decode().lower() for each in types}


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


class Parser:
    """llama.cpp's grammar sampler: the place that one reply has reached in a grammar."""

    def __init__(self, sampler: Any) -> None:
        self._sampler = sampler
        weakref.finalize(self, llama_cpp.llama_sampler_free, sampler)

    def allowed(self, tokens: Sequence[int] | np.ndarray) -> np.ndarray:
        """Those of the tokens that may come next, in their order."""
        candidates = np.zeros(len(tokens), _CANDIDATE)
        candidates["id"] = tokens
        data = candidates.ctypes.data_as(llama_cpp.llama_token_data_p)
        array = llama_cpp.llama_token_data_array(data, len(candidates), -1, False)
        llama_cpp.llama_sampler_apply(self._sampler, ctypes.byref(array))
        return candidates["id"][candidates["logit"] == 0]

    def after(self, token: int) -> "Parser":
        """The token must be allowed: any other ends the process."""
        sampler = llama_cpp.llama_sampler_clone(self._sampler)
        llama_cpp.llama_sampler_accept(sampler, token)
        return Parser(sampler)


class Vocabulary(ExitStack):
    """A file's tokens and chat template, without its weights. Use it in a `with` block."""

    def __init__(self, path: Path, *, gpu_layers: int | None = None, extra_kernels: bool = True) -> None:
        super().__init__()
        _start()
        params = llama_cpp.llama_model_default_params()
        params.vocab_only = gpu_layers is None
        params.n_gpu_layers = gpu_layers or 0
        params.use_extra_bufts = extra_kernels
        if not gpu_layers:
            params.devices = ctypes.addressof(_NO_DEVICES)
        model = llama_cpp.llama_model_load_from_file(os.fsencode(path), params)
        if not model:
            raise InputError(
                f"{path}: llama.cpp cannot load this file ({_cause()}). "
                "If it is damaged or cut short, delete it and fetch it again."
            )
        self.name = path.name
        self._model = model
        self.callback(llama_cpp.llama_model_free, model)
        self._vocab = llama_cpp.llama_model_get_vocab(model)
        self.size = llama_cpp.llama_vocab_n_tokens(self._vocab)
        self.bos = llama_cpp.llama_vocab_bos(self._vocab)
        self.eos = llama_cpp.llama_vocab_eos(self._vocab)
        self.adds_bos = llama_cpp.llama_vocab_get_add_bos(self._vocab)
        self.template = (llama_cpp.llama_model_chat_template(model, None) or b"").decode(errors="replace")
        architecture = self._stated("general.architecture")
        self.trained_context = int(self._stated(f"{architecture}.context_length") or 0)
        unsupported = ("is_recurrent", "is_hybrid", "is_diffusion", "has_encoder")
        if any(getattr(llama_cpp, f"llama_model_{kind}")(model) for kind in unsupported):
            self.close()
            raise InputError(
                f"{self.name}: only decoder-only transformers run here, and not recurrent or hybrid models. "
                "Serve this one with llama.cpp's server and use `backend: openai`."
            )

    def _stated(self, key: str) -> str:
        buffer = ctypes.create_string_buffer(256)
        llama_cpp.llama_model_meta_val_str(self._model, key.encode(), buffer, len(buffer))
        return buffer.value.decode(errors="replace")

    def tokenize(self, text: str, *, special: bool) -> list[int]:
        """With `special`, the text of a control token becomes that token."""
        data = text.encode(errors="replace")
        room = 3 * len(data) + 8  # byte tokens can spell a space in three
        tokens = (llama_cpp.llama_token * room)()
        return tokens[: llama_cpp.llama_tokenize(self._vocab, data, len(data), tokens, room, False, special)]

    def piece(self, token: int) -> bytes:
        buffer = ctypes.create_string_buffer(4096)
        size = llama_cpp.llama_token_to_piece(self._vocab, token, buffer, len(buffer), 0, True)
        return ctypes.string_at(buffer, max(size, 0))

    @cached_property
    def pieces(self) -> list[bytes]:
        """Each token's bytes."""
        return [self.piece(token) for token in range(self.size)]

    @cached_property
    def controls(self) -> list[int]:
        """The tokens that mark a conversation's structure."""
        marks = llama_cpp.LLAMA_TOKEN_ATTR_CONTROL | llama_cpp.LLAMA_TOKEN_ATTR_UNKNOWN
        return [t for t in range(self.size) if llama_cpp.llama_vocab_get_attr(self._vocab, t) & marks]

    @cached_property
    def writable(self) -> np.ndarray:
        """By token: whether a reply under a grammar may hold it, or end with it."""
        writable = np.ones(self.size, bool)
        writable[self.controls] = list(map(self.ends_reply, self.controls))
        return writable

    def parser(self, gbnf: str) -> Parser:
        _errors.clear()
        if sampler := llama_cpp.llama_sampler_init_grammar(self._vocab, gbnf.encode(), b"root"):
            return Parser(sampler)
        raise InputError(f"llama.cpp refuses its grammar ({_cause().splitlines()[0]})")

    def ends_reply(self, token: int) -> bool:
        return llama_cpp.llama_vocab_is_eog(self._vocab, token)


class Runtime(Vocabulary):
    """The weights, and one cache of `cells` tokens that up to SEQUENCES sequences share."""

    def __init__(self, path: Path, context: int, threads: int, gpu_layers: int) -> None:
        if gpu_layers and not llama_cpp.llama_supports_gpu_offload():
            raise InputError(
                "`gpu_layers` is set, but llama-cpp-python was built without GPU support or finds no GPU; "
                "remove the key, or build it for your GPU"
            )
        self.types = weight_types(path)
        self.features = usable(built := cpu_features(), self.types)
        super().__init__(path, gpu_layers=gpu_layers, extra_kernels=self.features == built)
        self.cells = context
        self.opening: Tokens = ()
        self.stop = threading.Event()
        self.evaluated = 0
        with ExitStack() as meanwhile:
            if gains_by_blas(built, self.types) and not gpu_layers and (module := blas.module()):
                self.features.append("BLAS")
                self.enter_context(threadpool_limits(1, "blas"))  # each of llama.cpp's threads calls it
                meanwhile.enter_context(blas.offered(module))
            self._open_context(threads, on_gpu=bool(gpu_layers))

    def _open_context(self, threads: int, *, on_gpu: bool) -> None:
        params = llama_cpp.llama_context_default_params()
        params.n_ctx = max(self.cells, BATCH)
        params.n_batch = params.n_ubatch = BATCH
        params.n_seq_max = params.n_outputs_max = SEQUENCES
        params.n_threads = params.n_threads_batch = threads
        params.kv_unified = True
        params.op_offload = params.offload_kqv = on_gpu
        self._context = llama_cpp.llama_init_from_model(self._model, params)
        if not self._context:
            self.close()
            raise SwaybenchError(
                f"{self.name}: cannot start the model ({_cause()}); try a smaller `context` or `gpu_layers`"
            )
        self.callback(llama_cpp.llama_free, self._context)
        self._memory = llama_cpp.llama_get_memory(self._context)
        self._batch = llama_cpp.llama_batch_init(BATCH, 0, SEQUENCES)
        self.callback(llama_cpp.llama_batch_free, self._batch)

    @property
    def room(self) -> Room:
        """What the opening leaves."""
        return Room(_HOLDER, self.cells - len(self.opening))

    def hold(self, opening: Tokens) -> None:
        """Keep `opening` in the cache, reading only as much of it as is not there.

        It is always read alone and in the same batches, so its numbers do not depend on what came before.
        """
        if opening == self.opening:
            return
        kept = shared(self.opening, opening) // _OPENING_BATCH * _OPENING_BATCH
        self.rewind(0)
        llama_cpp.llama_memory_seq_rm(self._memory, _HOLDER, kept, -1)
        self.opening = opening[:kept]
        for start in range(kept, len(opening), _OPENING_BATCH):
            batch = opening[start : start + _OPENING_BATCH]
            self._decode([Step(token, at, [_HOLDER], False) for at, token in enumerate(batch, start)])
            self.opening += batch

    def rewind(self, sequences: int) -> None:
        """Forget all but the opening, and let so many sequences start from its end."""
        llama_cpp.llama_memory_seq_keep(self._memory, _HOLDER)
        for sequence in range(sequences):
            self.fork(_HOLDER, sequence)

    def forget(self, sequence: int) -> None:
        llama_cpp.llama_memory_seq_rm(self._memory, sequence, -1, -1)

    def fork(self, sequence: int, copy: int) -> None:
        """Let the unused sequence `copy` share all that `sequence` has read."""
        llama_cpp.llama_memory_seq_cp(self._memory, sequence, copy, -1, -1)

    def evaluate(self, steps: Sequence[Step]) -> Iterator[np.ndarray]:
        """The logits after each step that wants them, in order. Each is valid until the next is taken."""
        count = math.ceil(len(steps) / BATCH)  # of batches, which are equally long since a short one is slow
        for start, end in pairwise(len(steps) * at // count for at in range(count + 1)):
            self._decode(chunk := steps[start:end])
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
        if self.stop.is_set():
            raise Stopped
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
