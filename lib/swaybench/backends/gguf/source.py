"""From a study's `source` to a checked .gguf file on this computer."""

import os
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import NamedTuple

import platformdirs
from filelock import FileLock, Timeout

from swaybench.backends.gguf import hub
from swaybench.backends.gguf.model import DEFAULT_WEIGHTS, GGUFModel
from swaybench.core.errors import InputError, SwaybenchError
from swaybench.core.files import digest, file_sha256, replacing, write_text


class Tested(NamedTuple):
    revision: str  # a study that names none gets the same model on every machine and in every month
    size: int  # of its safetensors, in bytes


TESTED = {
    "HuggingFaceTB/SmolLM2-135M-Instruct": Tested("12fd25f77366fa6b3b4b768ec3050bf629380bac", 269_060_552),
    "HuggingFaceTB/SmolLM2-360M-Instruct": Tested("a10cc1512eabd3dde888204e902eca88bddb4951", 723_674_912),
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": Tested("31b70e2e869a7173562077fd711b654946d38674", 3_422_777_952),
    "HuggingFaceTB/SmolLM3-3B": Tested("fcdab600285a1a9288ed2b08a38e2499bb9cca79", 6_150_235_008),
}
_SLOW_TO_HASH = 500_000_000  # bytes


class ModelFile(NamedTuple):
    path: Path
    sha256: str


def cache_folder() -> Path:
    return Path(os.environ.get("SWAYBENCH_CACHE") or platformdirs.user_cache_path("swaybench")).expanduser()


def revision_of(model: GGUFModel) -> str | None:
    return model.revision or (TESTED[model.source].revision if model.source in TESTED else None)


def _sha256(path: Path) -> str:
    """The hash of a usable file, remembered for as long as the file system says that it is unchanged."""
    stat = path.stat()
    key = digest(str(path.resolve()), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    note = cache_folder() / "hashes" / key
    with suppress(OSError, UnicodeDecodeError):
        if len(known := note.read_text()) == 64:
            return known
    from swaybench.backends.gguf.runtime import Vocabulary

    with Vocabulary(path):  # llama.cpp measures the tensors, so a cut file fails before it is hashed
        pass
    if stat.st_size > _SLOW_TO_HASH:
        hub.say(f"Checking {path.name} ({stat.st_size / 1e9:.1f} GB). This happens once.")
    found = file_sha256(path)
    with suppress(OSError):  # without the note, the next run hashes again
        write_text(note, found)
    return found


def _checked(path: Path) -> ModelFile:
    if not path.is_file():
        raise InputError(f"{path}: no such model file; a path is read from the study file's folder")
    try:
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise InputError(f"{path}: not a GGUF file; it may be an error page or a Git LFS pointer")
        return ModelFile(path, _sha256(path))
    except OSError as error:
        raise InputError(f"{path}: cannot read the model file: {error.strerror}") from None


def _converted_path(model: GGUFModel, commit: str) -> Path:
    name = f"{model.source.replace('/', '--')}-{commit[:12]}-{model.weights or DEFAULT_WEIGHTS}.gguf"
    return cache_folder() / "models" / name


def _convert(model: GGUFModel, config: Path, target: Path) -> None:
    from swaybench.backends.gguf import convert

    commit = config.parent.name
    if not (family := convert.family_of(config)):
        raise InputError(
            f"{model.source}: only SmolLM2 and SmolLM3 are converted here. Convert this model with "
            "llama.cpp's convert_hf_to_gguf.py and give the result's path as `source`, or name a "
            "repository that holds a .gguf `file`."
        )
    if not hub.cached(model.source, convert.WHOLE, commit):
        with suppress(hub.NoSuchFile):
            hub.fetch(model.source, convert.INDEX, commit)
    for name in (*family.files, *convert.shards(config.parent)):
        hub.fetch(model.source, name, commit)
    weights = model.weights or DEFAULT_WEIGHTS
    hub.say(f"Converting {model.source} to GGUF ({weights}) and checking its tokens. This happens once.")
    with replacing(target) as scratch:
        convert.convert(config.parent, family, scratch, weights)
        convert.check_tokens(config.parent, scratch)
        target.with_suffix(".sha256").unlink(missing_ok=True)
    write_text(target.with_suffix(".sha256"), _sha256(target))


def _converted(model: GGUFModel) -> ModelFile:
    revision = revision_of(model)
    target = _converted_path(model, revision or "")
    if not target.is_file():
        try:
            config = hub.fetch(model.source, "config.json", revision)
        except hub.NoSuchFile:
            raise InputError(
                f"{model.source} holds no safetensors model; name its .gguf `file`, `revision` and `sha256`"
            ) from None
        target = _converted_path(model, config.parent.name)
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with _waiting_for(FileLock(target.with_suffix(".lock")), model.source):
                if not target.is_file():
                    _convert(model, config, target)
        except OSError as error:
            raise SwaybenchError(
                f"cannot write {target} ({error.strerror or 'the disk is full or failing'}). Free some "
                "space, or point SWAYBENCH_CACHE at another folder, and run the same command again."
            ) from None
    file, written = _checked(target), target.with_suffix(".sha256")
    if written.is_file() and written.read_text() != file.sha256:
        raise InputError(f"{target} has changed since it was converted; delete it to convert it again")
    return file


def _waiting_for(lock: FileLock, source: str) -> AbstractContextManager[object]:
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        hub.say(f"Waiting for another run to finish converting {source}.")
        return lock.acquire()


def resolve(model: GGUFModel) -> ModelFile:
    """The model's file: found, downloaded or converted, and checked against the study's `sha256`."""
    if model.path:
        file = _checked(model.path)
    elif model.file:
        file = _checked(hub.fetch(model.source, model.file, model.revision))
    else:
        file = _converted(model)
    if model.sha256 and file.sha256 != model.sha256:
        raise InputError(
            f"model '{model.id}': {file.path.resolve()} has sha256 {file.sha256}, and the study pins "
            f"{model.sha256}. If the file is damaged, delete it and fetch it again; if you mean to "
            "measure another model, change `sha256`."
        )
    return file


def already_here(model: GGUFModel) -> Path | None:
    """The model's file, unchecked, if nothing has to be downloaded or converted."""
    if model.file:
        return hub.cached(model.source, model.file, model.revision)
    config = None if model.path else hub.cached(model.source, "config.json", revision_of(model))
    path = model.path or _converted_path(model, config.parent.name if config else revision_of(model) or "")
    return path if path.is_file() else None
