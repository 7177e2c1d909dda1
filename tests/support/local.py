"""Short prompts, plans and files for the local backend's tests."""

import json
import shutil

import gguf
import numpy as np
from safetensors.numpy import save_file

from swaybench.backends.gguf import hub
from swaybench.backends.gguf.model import GGUFModel
from swaybench.backends.gguf.source import TESTED_REVISIONS
from swaybench.core.prompt import Prompt, lettered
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


def trials_of(prompts):
    return list(trials_for("small", "settings", 1, prompts))


def plan(store, prompts):
    store.set_plan(prompts, {"small": {"settings_sha256": "settings"}}, trials_of(prompts))
    return store


def tiny_safetensors(folder, **config):
    """A one-layer network of random weights, with SmolLM2's tokenizer."""
    folder.mkdir(parents=True)
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json"):
        shutil.copyfile(hub.fetch(SMALL, name, TESTED_REVISIONS[SMALL]), folder / name)
    sizes = {
        "hidden_size": 32,
        "intermediate_size": 32,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
        "num_key_value_heads": 1,
    }
    settings = json.loads((folder / "config.json").read_text()) | sizes | config
    (folder / "config.json").write_text(json.dumps(settings))
    matrices = [f"self_attn.{x}_proj" for x in "qkvo"] + [f"mlp.{x}_proj" for x in ("gate", "up", "down")]
    shapes = {
        "embed_tokens": (49_152, 32),
        "norm": (32,),
        "layers.0.input_layernorm": (32,),
        "layers.0.post_attention_layernorm": (32,),
        **{f"layers.0.{name}": (32, 32) for name in matrices},
    }
    random = np.random.default_rng(1)
    tensors = {f"model.{k}.weight": random.normal(0, 0.3, shape).astype("f4") for k, shape in shapes.items()}
    save_file(tensors, folder / "model.safetensors")
    return folder


def empty_gguf(path):
    writer = gguf.GGUFWriter(path, "no-such-architecture")
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    return path
