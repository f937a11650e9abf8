"""Asks transformers, tokenizers and huggingface_hub what ladon's tests should see. Usage: reference.py COMMAND ARGS"""

import json
import sys
from pathlib import Path

TEXTS = [
    "",
    "The quick brown fox doesn't jump; it's 12,345.678 m away, and THEY'LL say so.",
    "Ünïcödé ﬁ ÉCOLE e\u0301cole Å A\u030a 한국어 \u1112\u1161\u11ab 日本語のテキスト مرحبا नमस्ते",
    "👩‍👩‍👧 🇩🇪 ½ ² ٣ Ⅻ \u200b\u180e\u180e x \ufeff \ufffd",
    "  two  spaces   three\t\ttabs \n\n\n  indented\r\n\r\ncrlf \u00a0\u2003\u3000\u0085 end   ",
    "digits  1 22   333\n\n4444 a1b2",
    " " * 300 + "x" + "\n" * 70 + "=" * 200 + "a" * 101,
    "control \x00\x04\x1c\x1f\x7f bytes",
    'def f(x):\n    return {"k": f"${x}"}  # ok\n',
    "<|im_start|>user\nHi <|im_end|> <|endoftext|><|im_ <s></s> <tag> Ada Berg called.",
]


def token_cases(encode, decode):
    cases = [{"text": text, "ids": encode(text)} for text in TEXTS]
    # Every other token cuts characters in half.
    return [case | {"decoded": decode(case["ids"]), "halved": decode(case["ids"][::2])} for case in cases]


def cases_of(tokenizer):
    return token_cases(lambda text: tokenizer.encode(text, add_special_tokens=False).ids, tokenizer.decode)


def pretrained_tokens(llama, gpt2):
    from transformers import AutoTokenizer, PreTrainedTokenizerFast

    def expectations(tokenizer):
        cases = token_cases(
            lambda text: tokenizer.encode(text, add_special_tokens=False),
            lambda ids: tokenizer.decode(ids, skip_special_tokens=True),
        )
        return {"cases": cases, "bos": tokenizer.bos_token_id, "eos": tokenizer.eos_token_id, "size": len(tokenizer)}

    tokenizers = [PreTrainedTokenizerFast.from_pretrained(llama), AutoTokenizer.from_pretrained(gpt2)]
    print(json.dumps([expectations(tokenizer) for tokenizer in tokenizers]))


def tokenizer_variants(folder):
    """Trains a tokenizer with each of the supported steps, and saves each in a folder with its cases."""
    from tokenizers import Regex, Tokenizer, decoders, models, normalizers, trainers
    from tokenizers.pre_tokenizers import ByteLevel, Digits, Sequence, Split

    llama3 = (
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
        r"|\s*[\r\n]+|\s+(?!\S)|\s+"
    )
    only_bytes = ByteLevel(add_prefix_space=False, use_regex=False)
    variants = {
        "llama3": [Split(Regex(llama3), "isolated"), only_bytes],
        "nfc": [Digits(individual_digits=False), ByteLevel(add_prefix_space=False)],
        "literal": [Split(".", "isolated"), Split(" ", "isolated"), only_bytes],
    }
    for name, steps in variants.items():
        tokenizer = Tokenizer(models.BPE(ignore_merges=name == "llama3"))
        tokenizer.pre_tokenizer = Sequence(steps)
        tokenizer.decoder = decoders.ByteLevel()
        if name == "nfc":
            tokenizer.normalizer = normalizers.NFC()
        options = {"vocab_size": 450, "special_tokens": ["<s>", "<|im_", "<|im_end|>"], "show_progress": False}
        tokenizer.train_from_iterator(TEXTS, trainers.BpeTrainer(initial_alphabet=ByteLevel.alphabet(), **options))
        tokenizer.add_tokens(["<tag>", "called"])
        definition = json.loads(tokenizer.to_str())
        if name == "llama3":  # Leaves words that only ignore_merges can reach.
            del definition["model"]["merges"][100:]
        (Path(folder) / name).mkdir()
        (Path(folder) / name / "tokenizer.json").write_text(json.dumps(definition))
        (Path(folder) / name / "cases.json").write_text(
            json.dumps(cases_of(Tokenizer.from_str(json.dumps(definition))))
        )


def save_logits(model, ids, file):
    import torch
    from safetensors.torch import save_file

    with torch.no_grad():
        save_file({"ids": ids, "logits": model(ids[None]).logits[0].float()}, file)


def pretrained_logits(name, file):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    ids = AutoTokenizer.from_pretrained(name).encode(" ".join(TEXTS[1:6]), return_tensors="pt")[0]
    save_logits(AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32), ids, file)


def llama_variants(folder):
    """Saves random Llamas, each in a folder with its logits."""
    import torch
    from transformers import LlamaConfig, LlamaForCausalLM

    def rope(kind, theta=10000.0, **more):
        return {"rope_parameters": {"rope_type": kind, "rope_theta": theta, **more}}

    llama3 = {"factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0, "original_max_position_embeddings": 64}
    variants = {
        "tied": {"tie_word_embeddings": True, "num_key_value_heads": 6},
        "sharded": {"num_key_value_heads": 1, "head_dim": 12},
        "llama3": rope("llama3", 500.0, **llama3),
        "linear": rope("linear", factor=4.0),
        "stretched": rope("default", 10000 * (2 * 4 - 2 + 1) ** (8 / 6)),
    }
    sizes = {"vocab_size": 50, "hidden_size": 48, "intermediate_size": 40, "num_hidden_layers": 2}
    sizes |= {"num_attention_heads": 6, "num_key_value_heads": 2, "initializer_range": 0.2}
    torch.manual_seed(0)
    for name, changes in variants.items():
        model = LlamaForCausalLM(LlamaConfig(**sizes | changes))
        for weight in model.parameters():
            if weight.dim() == 1:
                torch.nn.init.uniform_(weight, 0.5, 1.5)
        model.save_pretrained(Path(folder) / name, max_shard_size="20KB" if name == "sharded" else "1GB")
        save_logits(model, torch.randint(50, [150]), Path(folder) / name / "expected.safetensors")


def gpt2_cases(name, folder):
    """Saves a pretrained model's logits, and random GPT-2s, each in a folder with its own."""
    import torch
    from transformers import GPT2Config, GPT2LMHeadModel

    pretrained_logits(name, Path(folder) / "expected")
    sizes = {"vocab_size": 50, "n_embd": 48, "n_layer": 2, "n_head": 6, "n_positions": 160}
    variants = {"untied": {"tie_word_embeddings": False, "activation_function": "gelu", "n_inner": 40}, "headless": {}}
    torch.manual_seed(0)
    for variant, changes in variants.items():
        model = GPT2LMHeadModel(GPT2Config(**sizes | changes, bos_token_id=0, eos_token_id=0)).eval()
        for weight in model.parameters():
            torch.nn.init.normal_(weight, std=0.4)
        (model.transformer if variant == "headless" else model).save_pretrained(Path(folder) / variant)
        save_logits(model, torch.randint(50, [150]), Path(folder) / variant / "expected.safetensors")


def rewrite_safetensors(source, target):
    from safetensors.torch import load_file, save_file

    save_file(load_file(source), target)


def hub_download(name, file, cache, endpoint=None):
    """Prints where the file is in the cache. Without an endpoint it must be there already."""
    from huggingface_hub import hf_hub_download

    print(hf_hub_download(name, file, cache_dir=cache, endpoint=endpoint, local_files_only=not endpoint, token=False))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
