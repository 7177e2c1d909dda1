"""SmolLM2's safetensors as a GGUF file, without torch."""

import json
import math
from contextlib import closing
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes
import numpy as np
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer

from swaybench.backends.gguf.runtime import Vocabulary, quantise
from swaybench.core.errors import InputError

FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")

_ELSEWHERE = "convert the model with llama.cpp's convert_hf_to_gguf.py instead"
_TYPE = gguf.GGMLQuantizationType
_DTYPES = {_TYPE.F32: np.float32, _TYPE.F16: np.float16, _TYPE.BF16: ml_dtypes.bfloat16}
_SAMPLES = (
    "<|im_start|>user\nOption A: a sure €12,500.50; option B: 25% of 1,000.<|im_end|>\nDECISION: B",
    "We don't know — it's \"Q3's\" (worst) case...\n\n- item 1\n- item 22\t  spaced   out ",
    "Größere Unternehmen. Båda går bra. Vær så snill. Yhtiön pitäisi päättää. 日本語 🙂",
)


def _json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError:
        raise _damaged(path) from None


def _damaged(path: Path) -> InputError:
    return InputError(f"{path.resolve()} ({path.name}) is damaged; delete it to download it again")


def is_supported(config: Path) -> bool:
    """A plain Llama network with SmolLM2's vocabulary size: nothing that this converter would leave out."""
    found = _json(config)
    extras = ("rope_scaling", "rope_interleaved", "attention_bias", "mlp_bias")
    return (
        found.get("architectures") == ["LlamaForCausalLM"]
        and found.get("vocab_size") == 49_152
        and not any(found.get(extra) for extra in extras)
    )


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


def _add_vocabulary(writer: gguf.GGUFWriter, tokenizer: dict[str, Any], settings: dict[str, Any]) -> None:
    ids = tokenizer["model"]["vocab"] | {added["content"]: added["id"] for added in tokenizer["added_tokens"]}
    special = {added["content"] for added in tokenizer["added_tokens"] if added["special"]}
    tokens = sorted(ids, key=ids.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(ids[settings["bos_token"]])
    writer.add_eos_token_id(ids[settings["eos_token"]])
    writer.add_add_bos_token(False)
    writer.add_chat_template(settings.get("chat_template", ""))


def _interleave(rows: np.ndarray, heads: int) -> np.ndarray:
    """transformers keeps the two halves of each rotary pair apart; llama.cpp wants them side by side."""
    return rows.reshape(heads, 2, -1, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)


def _write(folder: Path, target: Path, matrices: gguf.GGMLQuantizationType) -> None:
    """The model in 16 bits, a tensor at a time so that it never has to fit in memory."""
    config = _json(folder / "config.json")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(target, "llama")
    _describe(writer, config)
    _add_vocabulary(writer, _json(folder / "tokenizer.json"), _json(folder / "tokenizer_config.json"))
    try:
        tensors = safe_open(folder / "model.safetensors", "numpy")
    except SafetensorError:
        raise _damaged(folder / "model.safetensors") from None
    with tensors, closing(writer):
        dtypes = {}
        for name in sorted(tensors.keys()):
            shape = tensors.get_slice(name).get_shape()
            kind = _TYPE.F32 if len(shape) == 1 else matrices
            dtypes[name] = dtype = np.dtype(_DTYPES[kind])
            size = math.prod(shape) * dtype.itemsize
            if not (renamed := names.get_name(name, [".weight"])):
                raise InputError(f"the model has a tensor '{name}' that SmolLM2 lacks; {_ELSEWHERE}")
            writer.add_tensor_info(renamed, shape, dtype, size, raw_dtype=kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for name, dtype in dtypes.items():
            values = tensors.get_tensor(name).astype(dtype, copy=False)
            part = name.split(".")[-2]
            writer.write_tensor_data(_interleave(values, heads[part]) if part in heads else values)


def convert(folder: Path, target: Path, weights: str) -> None:
    """Write the model in `folder` to `target`, with its matrices in the type `weights`."""
    if weights in ("f16", "bf16"):
        _write(folder, target, _TYPE.F16 if weights == "f16" else _TYPE.BF16)
        return
    whole = target.with_name(f"{target.name}.bf16")
    try:
        _write(folder, whole, _TYPE.BF16)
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
