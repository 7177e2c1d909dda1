"""SciPy's OpenBLAS for llama.cpp's matrix products, through requirements/ggml-scipy.cpp."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import llama_cpp
from scipy.linalg import cython_blas

_GGML = llama_cpp.llama_cpp._lib


@cache
def module() -> ctypes.CDLL | None:
    """None if llama.cpp was built without it, or SciPy with 64-bit indices."""
    path = llama_cpp.llama_cpp._base_path / "libggml-scipy.so"
    name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
    address_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    signature = name_of(sgemm := cython_blas.__pyx_capi__["sgemm"])
    if not (path.exists() and signature.startswith(b"void (char *, char *, int *,")):
        return None
    loaded = ctypes.CDLL(str(path))
    ctypes.c_void_p.in_dll(loaded, "scipy_sgemm").value = address_of(sgemm, signature)
    loaded.scipy_backend.restype = ctypes.c_void_p
    return loaded


@contextmanager
def offered(loaded: ctypes.CDLL) -> Iterator[None]:
    """A context that is opened meanwhile uses it for good, and no other does."""
    backend = ctypes.c_void_p(loaded.scipy_backend())
    _GGML.ggml_backend_register(backend)
    try:
        yield
    finally:
        _GGML.ggml_backend_unload(backend)
