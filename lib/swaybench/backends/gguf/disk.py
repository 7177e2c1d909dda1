"""What a study's local models must still download and convert, and whether the disk has room for it."""

import shutil
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import huggingface_hub
from huggingface_hub import constants

from swaybench.backends.gguf import hub
from swaybench.backends.gguf.model import DEFAULT_WEIGHTS, GGUFModel
from swaybench.backends.gguf.source import TESTED, already_here, cache_folder, revision_of
from swaybench.core.errors import InputError

_BITS = {"bf16": 16, "f16": 16, "q8_0": 8.5, "q6_k": 6.6, "q4_0": 4.8}  # for each weight


def _whole_size(model: GGUFModel) -> int:
    """Of the hub's file or safetensors, or 0 if the hub does not tell: fetching then says what is wrong."""
    if model.source in TESTED and not model.file:
        return TESTED[model.source].size
    file = model.file or "model.safetensors"
    try:
        found = huggingface_hub.hf_hub_download(model.source, file, revision=model.revision, dry_run=True)
    except Exception:
        return 0
    return found.file_size or 0


def _downloaded(model: GGUFModel) -> int:
    config = None if model.file else hub.cached(model.source, "config.json", revision_of(model))
    return sum(path.stat().st_size for path in config.parent.glob("*.safetensors")) if config else 0


def _on_disk(folder: Path) -> Path:
    return next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())


def check_room(models: Iterable[GGUFModel]) -> None:
    """Say how much is about to be fetched, and refuse if it cannot fit."""
    downloads, converted, scratch = {}, {}, 0
    for model in (model for model in models if not model.path and not already_here(model)):
        source, size = (model.source, model.file, revision_of(model)), _whole_size(model)
        downloads[source] = max(size - _downloaded(model), 0)
        if not model.file:
            bits = _BITS[weights := model.weights or DEFAULT_WEIGHTS]
            converted[source, weights] = round(size * bits / 16)
            scratch = max(scratch, size if bits < 16 else 0)  # rounding starts from a whole copy
    download, converting = sum(downloads.values()), sum(converted.values()) + scratch
    if not download + converting:
        return
    hub.say(
        f"Local models: {download / 1e9:.1f} GB to download, once. "
        f"They need {(download + converting) / 1e9:.1f} GB of disk while they are set up."
    )
    folders = [
        (Path(constants.HF_HUB_CACHE), "HF_HOME", download),
        (cache_folder(), "SWAYBENCH_CACHE", converting),
    ]
    disks = defaultdict(list)
    for folder, variable, size in folders:
        if size:
            disks[_on_disk(folder).stat().st_dev].append((folder, variable, size))
    for shares in disks.values():
        places, variables, sizes = zip(*shares, strict=True)
        if sum(sizes) > (free := shutil.disk_usage(_on_disk(places[0])).free):
            raise InputError(
                f"the models need {sum(sizes) / 1e9:.1f} GB of disk at {' and '.join(map(str, places))}, and "
                f"{free / 1e9:.1f} GB is free. Free some space, point {' and '.join(variables)} at another "
                "disk, or leave a model out of the study."
            )
