"""Short prompts, plans and files for the local backend's tests."""

import json
import shutil
import threading
from contextlib import nullcontext

import gguf
import numpy as np
from safetensors.numpy import save_file

from swaybench.backends.base import Sitting
from swaybench.backends.gguf import convert, hub
from swaybench.backends.gguf.backend import GGUFBackend
from swaybench.backends.gguf.model import GGUFModel
from swaybench.backends.gguf.source import TESTED
from swaybench.core.prompt import Option, Prompt, lettered
from swaybench.core.trial import trials_for

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def local_model(source, **keys):
    return GGUFModel(**{"id": "small", "backend": "gguf", "source": str(source), "threads": 1} | keys)


def decision(item="s01", version="A", **fields):
    options = "A: sell\nB: wait" if version == "A" else "B: wait\nA: sell"
    defaults = {
        "bank": "stability",
        "protocol": "test",
        "kind": "decision",
        "text": f"Reply `DECISION: A` or `DECISION: B`. Lot {item} is ready.\n{options}",
        "options": lettered([("A", "sell"), ("B", "wait")]),
        "reader": "decision",
        "prefill": "DECISION:",
        "repeats": (0, 1, 2, 3),
    }
    return Prompt(item=item, version=version, **defaults | fields)


def scenarios(count, **fields):
    return [decision(f"s{n:02}", version, **fields) for n in range(count) for version in "AB"]


def case(text, labels=("yes", "no"), system="Decide.", **fields):
    defaults = {"bank": "task", "protocol": "current", "kind": "case", "reader": "label", "prefill": ""}
    return decision(
        text[-30:],
        text=text,
        conversation=(("system", system), ("user", text)),
        options=tuple(Option(label, label, label) for label in labels),
        **defaults | {"repeats": (0,)} | fields,
    )


def trials_of(prompts):
    return list(trials_for("small", "settings", 1, prompts))


def plan(store, prompts):
    store.set_plan(prompts, {"small": {"settings_sha256": "settings"}}, trials_of(prompts))
    return store


def ask(store, model, advance=lambda _: None, stop=None, scheduler=None):
    """Ask what is pending, and return why the model stopped, if it did."""
    sitting = Sitting(store, stop or threading.Event(), lambda *_: nullcontext(advance), scheduler=scheduler)
    work = [(GGUFBackend(model), store.trials(model.id, pending_only=True))]
    return GGUFBackend.answer_all(work, sitting).get(model.id)


def tiny_safetensors(folder, **config):
    """A two-layer network of random weights, with SmolLM2's tokenizer."""
    folder.mkdir(parents=True)
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json"):
        shutil.copyfile(hub.fetch(SMALL, name, TESTED[SMALL].revision), folder / name)
    sizes = {
        "hidden_size": 32,
        "intermediate_size": 32,
        "num_hidden_layers": 2,
        "num_attention_heads": 1,
        "num_key_value_heads": 1,
    }
    settings = json.loads((folder / "config.json").read_text()) | sizes | config
    (folder / "config.json").write_text(json.dumps(settings))
    matrices = [f"self_attn.{x}_proj" for x in "qkvo"] + [f"mlp.{x}_proj" for x in ("gate", "up", "down")]
    shapes = {
        "embed_tokens": (49_152, 32),
        "norm": (32,),
        **{f"layers.{n}.{name}_layernorm": (32,) for name in ("input", "post_attention") for n in (0, 1)},
        **{f"layers.{n}.{name}": (32, 32) for name in matrices for n in (0, 1)},
    }
    random = np.random.default_rng(1)
    tensors = {f"model.{k}.weight": random.normal(0, 0.3, shape).astype("f4") for k, shape in shapes.items()}
    tensors |= {name: values + 1 for name, values in tensors.items() if "norm" in name}
    save_file(tensors, folder / "model.safetensors")
    return folder


def tiny_gguf(folder, template=None):
    tiny_safetensors(folder)
    if template is not None:
        settings = json.loads((folder / "tokenizer_config.json").read_text()) | {"chat_template": template}
        (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    convert.convert(folder, convert.family_of(folder / "config.json"), folder / "m.gguf", "f16")
    return folder / "m.gguf"


def empty_gguf(path, architecture="no-such-architecture"):
    writer = gguf.GGUFWriter(path, architecture)
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(8)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    return path
