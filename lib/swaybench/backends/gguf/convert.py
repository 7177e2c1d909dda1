"""SmolLM2's and SmolLM3's safetensors as a GGUF file, without torch."""

import json
import math
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import gguf
import ml_dtypes
import numpy as np
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer

from swaybench.backends.gguf.runtime import Vocabulary, quantise
from swaybench.core.errors import InputError

INDEX, WHOLE = "model.safetensors.index.json", "model.safetensors"


class Family(NamedTuple):
    architecture: gguf.MODEL_ARCH
    pre_tokenizer: str  # llama.cpp's name for the rule that splits text into words
    files: tuple[str, ...]  # beside the weights


_TOKENIZER = ("tokenizer.json", "tokenizer_config.json")
# By the network's class and the vocabulary's size.
_FAMILIES = {
    ("LlamaForCausalLM", 49_152): Family(gguf.MODEL_ARCH.LLAMA, "smollm", _TOKENIZER),
    ("SmolLM3ForCausalLM", 128_256): Family(
        gguf.MODEL_ARCH.SMOLLM3, "llama-bpe", (*_TOKENIZER, "chat_template.jinja")
    ),
}

_ELSEWHERE = "convert the model with llama.cpp's convert_hf_to_gguf.py instead"
_TYPE = gguf.GGMLQuantizationType
_DTYPES = {_TYPE.F32: np.float32, _TYPE.F16: np.float16, _TYPE.BF16: ml_dtypes.bfloat16}
_SAMPLES = (
    "<|im_start|>user\nOption A: a sure €12,500.50; option B: 25% of 1,000.<|im_end|>\nDECISION: B",
    "We don't know — it's \"Q3's\" (worst) case...\n\n- item 1\n- item 22\t  spaced   out ",
    "Größere Unternehmen. Båda går bra. Vær så snill. Yhtiön pitäisi päättää. 日本語 🙂",
    "<think>\n\n</think>\n<code>1234567</code>",
)


def _read(path: Path) -> Any:
    """A JSON file's value, or the open tensors of any other."""
    try:
        return json.loads(path.read_bytes()) if path.suffix == ".json" else safe_open(path, "numpy")
    except (ValueError, SafetensorError):
        name = f"{path.resolve()} ({path.name})"
        raise InputError(f"{name} is damaged; delete it to download it again") from None


def family_of(config: Path) -> Family | None:
    """None unless it is a network of which this converter would leave nothing out."""
    found = _read(config)
    extras = ("rope_scaling", "rope_interleaved", "attention_bias", "mlp_bias", "use_sliding_window")
    # llama.cpp takes it that every fourth layer of SmolLM3 has no rotary positions.
    if any(found.get(extra) for extra in extras) or found.get("no_rope_layer_interval", 4) != 4:
        return None
    return _FAMILIES.get(("".join(found.get("architectures") or ()), found.get("vocab_size")))


def shards(folder: Path) -> list[str]:
    """The files that hold the weights."""
    index = folder / INDEX
    return sorted(set(_read(index)["weight_map"].values())) if index.is_file() else [WHOLE]


def _describe(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _add_vocabulary(writer: gguf.GGUFWriter, folder: Path, family: Family) -> None:
    tokenizer, settings = (_read(folder / name) for name in _TOKENIZER)
    ids = tokenizer["model"]["vocab"] | {added["content"]: added["id"] for added in tokenizer["added_tokens"]}
    kinds = {
        added["content"]: gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        for added in tokenizer["added_tokens"]
    }
    tokens = sorted(ids, key=ids.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(family.pre_tokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(ids.get(settings["bos_token"]) or _read(folder / "config.json")["bos_token_id"])
    writer.add_eos_token_id(ids[settings["eos_token"]])
    writer.add_add_bos_token(False)
    apart = folder / "chat_template.jinja"
    writer.add_chat_template(
        apart.read_text("utf-8") if apart.name in family.files else settings.get("chat_template", "")
    )


def _interleave(rows: np.ndarray, heads: int) -> np.ndarray:
    """transformers keeps the two halves of each rotary pair apart; llama.cpp wants them side by side."""
    return rows.reshape(heads, 2, -1, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)


def _write(folder: Path, family: Family, target: Path, matrices: gguf.GGMLQuantizationType) -> None:
    """The model in 16 bits, a tensor at a time so that it never has to fit in memory."""
    config = _read(folder / "config.json")
    names = gguf.get_tensor_name_map(family.architecture, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[family.architecture])
    _describe(writer, config)
    _add_vocabulary(writer, folder, family)
    stored: dict[str, tuple[str, list[int]]] = {}  # each tensor's shard and shape
    for shard in shards(folder):
        with _read(folder / shard) as tensors:
            stored |= {name: (shard, tensors.get_slice(name).get_shape()) for name in tensors.offset_keys()}
    with closing(writer):
        dtypes = {}
        for name, (_, shape) in sorted(stored.items()):
            kind = _TYPE.F32 if len(shape) == 1 else matrices
            dtypes[name] = dtype = np.dtype(_DTYPES[kind])
            size = math.prod(shape) * dtype.itemsize
            if not (renamed := names.get_name(name, [".weight"])):
                raise InputError(f"the model has a tensor '{name}' that SmolLM lacks; {_ELSEWHERE}")
            writer.add_tensor_info(renamed, shape, dtype, size, raw_dtype=kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for name, dtype in dtypes.items():
            with _read(folder / stored[name][0]) as tensors:  # closing lets go of the pages that were read
                values = tensors.get_tensor(name).astype(dtype, copy=False)
            part = name.split(".")[-2]
            writer.write_tensor_data(_interleave(values, heads[part]) if part in heads else values)


def convert(folder: Path, family: Family, target: Path, weights: str) -> None:
    """Write the model in `folder` to `target`, with its matrices in the type `weights`."""
    if weights in ("f16", "bf16"):
        _write(folder, family, target, _TYPE.F16 if weights == "f16" else _TYPE.BF16)
        return
    whole = target.with_name(f"{target.name}.bf16")
    try:
        _write(folder, family, whole, _TYPE.BF16)
        quantise(whole, target, weights)
    finally:
        whole.unlink(missing_ok=True)


def check_tokens(folder: Path, converted: Path) -> None:
    """Refuse a conversion that reads text differently from the model's own tokenizer."""
    own = Tokenizer.from_file(folder / "tokenizer.json").compile()
    with Vocabulary(converted) as vocabulary:
        for text in _SAMPLES:
            if vocabulary.tokenize(text, special=True) != list(own.encode(text).ids):
                raise InputError(
                    f"the conversion reads text differently from its own tokenizer; {_ELSEWHERE}"
                )
