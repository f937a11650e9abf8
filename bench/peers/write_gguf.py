"""Writes a Llama of the hub for llama-bench to time, once in each unquantised type. Usage: write_gguf.py MODEL FOLDER

llama-bench reads random tokens and shows no answer, so the files have no tokenizer, and RoPE's pairs keep their order.
"""

# mypy: disable-error-code="import-not-found"

import json
import sys
from pathlib import Path

import gguf
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file


def main() -> None:
    config = json.loads(Path(hf_hub_download(sys.argv[1], "config.json")).read_text())
    weights = load_file(hf_hub_download(sys.argv[1], "model.safetensors"))
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for kind in ("F32", "F16", "BF16"):
        writer = gguf.GGUFWriter(Path(sys.argv[2]) / f"{kind}.gguf", "llama")
        writer.add_tokenizer_model("no_vocab")
        writer.add_vocab_size(config["vocab_size"])
        writer.add_context_length(config["max_position_embeddings"])
        writer.add_embedding_length(config["hidden_size"])
        writer.add_feed_forward_length(config["intermediate_size"])
        writer.add_block_count(config["num_hidden_layers"])
        writer.add_head_count(config["num_attention_heads"])
        writer.add_head_count_kv(config["num_key_value_heads"])
        writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
        writer.add_rope_freq_base(config["rope_theta"])
        for name, weight in weights.items():
            stored = gguf.GGMLQuantizationType[kind if weight.dim() == 2 else "F32"]
            numbers = gguf.quants.quantize(weight.float().numpy(), stored)
            writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), numbers, raw_dtype=stored)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()


if __name__ == "__main__":
    main()
