"""Runs kvpress on a small random Llama. Usage: kvpress_reference.py PACKAGES FOLDER CASES

CASES is JSON: {NAME: {"press": an expression over kvpress's names, "context": its length}}. FOLDER gets the model, and
for each case NAME.safetensors: the tokens, the positions that each layer kept, and the logits after the question.
"""

import json
import sys
from pathlib import Path
from unittest.mock import MagicMock

sys.path.insert(0, sys.argv[1])
# Only presses that download data use these.
sys.modules.update({name: MagicMock(__spec__=MagicMock()) for name in ("datasets", "fire", "requests")})

import kvpress  # noqa: E402
import torch  # noqa: E402
from safetensors.torch import save_file  # noqa: E402
from transformers import DynamicCache, LlamaConfig, LlamaForCausalLM  # noqa: E402

VOCABULARY = 512
QUESTION = 5


def small_llama():
    config = LlamaConfig(
        vocab_size=VOCABULARY,
        hidden_size=64,
        intermediate_size=64,
        num_hidden_layers=4,
        num_attention_heads=4,
        num_key_value_heads=2,
        initializer_range=0.15,
    )
    return LlamaForCausalLM(config).eval()


def prefill(model, context):
    cache = DynamicCache()
    model.model(input_ids=context, past_key_values=cache)
    return cache


def run(model, press, length):
    # No token comes twice, so a value tells which token it belongs to, even in the first layer.
    tokens = torch.randperm(VOCABULARY)[None, : length + QUESTION]
    full = prefill(model, tokens[:, :length])
    with press(model):
        cache = prefill(model, tokens[:, :length])
    result = {"tokens": tokens[0].clone()}
    for index, (kept, whole) in enumerate(zip(cache.layers, full.layers, strict=True)):
        result[f"kept.{index}"] = torch.cdist(kept.values[0], whole.values[0]).argmin(2).sort().values

    # As in kvpress's pipeline, but token by token, since one mask cannot serve layers of different lengths.
    start = cache.get_seq_length() if isinstance(press, kvpress.KeyRerotationPress) else length
    for step in range(QUESTION):
        token = tokens[:, length + step, None]
        output = model(input_ids=token, past_key_values=cache, position_ids=torch.tensor([[start + step]]))
    return result | {"logits": output.logits[0, -1].clone()}


def main(folder, cases):
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    model = small_llama()
    model.save_pretrained(folder)
    for name, case in cases.items():
        save_file(run(model, eval(case["press"], vars(kvpress)), case["context"]), folder / f"{name}.safetensors")


main(Path(sys.argv[2]), json.loads(sys.argv[3]))
