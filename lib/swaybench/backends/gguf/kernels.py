"""Which of llama.cpp's kernels compute a model's replies, and whose replies may be set side by side.

Each kernel for quantised weights rounds in its own way, enough to change a verdict. Those for floats agree.
"""

from collections.abc import Collection, Iterable, Sequence

FLOAT = "float weights"

_FLOATS = {"f32", "f16", "bf16"}
_AMX_BUILD = {"AMX_INT8", "AVX512_VNNI"}  # llama.cpp has its AMX kernels only with both
_AMX_TYPES = {"q4_0", "q4_1", "q8_0", "q4_k", "q5_k", "q6_k", "iq4_xs"}
_EXTRA = ("AMX_INT8", "REPACK")  # one switch turns off both
_NO_ARITHMETIC = ("OPENMP", "CPU_HBM")


def usable(features: Sequence[str], types: Collection[str]) -> list[str]:
    """The features of a build that are used on a file with these types of weights.

    GCC can drop the set-up of AMX's tiles, and the process then dies at the first quantised product.
    """
    crashes = _AMX_BUILD.issubset(features) and not _AMX_TYPES.isdisjoint(types)
    return [feature for feature in features if not (crashes and feature in _EXTRA)]


def gains_by_blas(features: Sequence[str], types: Collection[str]) -> bool:
    """Only where that was measured: AVX-512 has other kernels, and quantised weights have faster ones."""
    is_bf16 = "bf16" in types and _FLOATS.issuperset(types)
    return is_bf16 and "AVX2" in features and "AVX512" not in features


def worker_name(
    library: str, cpu: str, features: Sequence[str], types: Collection[str], threads: int, gpu_layers: int
) -> str:
    """What each reply records of the computer that made it."""
    parts = [library, cpu, " ".join(features), f"threads={threads}"]
    parts += [f"gpu_layers={gpu_layers}"] if gpu_layers else []
    parts += [FLOAT] if _FLOATS.issuperset(types) else []
    return "; ".join(parts)


def _kernels(worker: str) -> str:
    library, *parts = worker.split("; ")
    if FLOAT in parts:
        return FLOAT
    named = (word for part in parts[1:] for word in part.split())
    used = (word for word in named if word not in _NO_ARITHMETIC and not word.startswith("threads="))
    return f"{library}: {' '.join(used)}"


def kernels_of(workers: Iterable[str]) -> str | None:
    """A name for the kernels behind one model's replies. The CPU's name and the threads are no part of it."""
    names = set(map(_kernels, workers))
    return FLOAT if FLOAT in names else " + ".join(sorted(names)) or None


def differ(before: object, after: object) -> bool:
    """Whether a change in a model's replies could come from its kernels. What is not text is unknown."""
    known = isinstance(before, str) and isinstance(after, str)
    return known and before != after and FLOAT not in (before, after)
