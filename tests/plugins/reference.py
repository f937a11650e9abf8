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


def sentencepiece_like(byte_fallback=True, fuse_unk=True, split=True):
    """The `model` of a tokenizer.json like Mistral's. Its alphabet is small, so that many characters have no token."""
    from tokenizers import Tokenizer, models, pre_tokenizers, trainers

    tokenizer = Tokenizer(models.BPE(unk_token="<unk>", byte_fallback=byte_fallback, fuse_unk=fuse_unk))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(split=split)
    special = ["<unk>", "<s>", "</s>"] + [f"<0x{byte:02X}>" for byte in range(256 if byte_fallback else 0)]
    trainer = trainers.BpeTrainer(vocab_size=len(special) + 150, special_tokens=special, show_progress=False)
    tokenizer.train_from_iterator([TEXTS[1], TEXTS[4].replace("\n", ""), TEXTS[6][280:301], "é日 ?[INST/]"], trainer)
    return json.loads(tokenizer.to_str())["model"]


def sentencepiece_tokenizers(folder):
    """Saves tokenizers that work on characters, each in a folder."""
    from tokenizers import AddedToken, Tokenizer, decoders, normalizers, processors
    from tokenizers.pre_tokenizers import Digits, Metaspace, Sequence

    def fallback(strip=1):
        steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", strip)]
        return decoders.Sequence(steps)

    prepend = [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
    variants = {  # The model, the normalizer, the pre-tokenizer and the decoder.
        "prepend": ({}, normalizers.Sequence(prepend), None, fallback()),
        "nfc_prepend": ({}, normalizers.Sequence([normalizers.NFC(), *prepend]), None, fallback()),
        "first": ({}, None, Metaspace(prepend_scheme="first", split=False), fallback()),
        "phrases": ({"split": False}, None, Metaspace(prepend_scheme="always", split=False), fallback()),
        "never": ({}, None, Sequence([Metaspace(prepend_scheme="never"), Digits(True)]), fallback(0)),
        "unknown": ({"byte_fallback": False}, None, Metaspace(), decoders.Metaspace()),
        "unfused": ({"byte_fallback": False, "fuse_unk": False}, None, Metaspace(), None),
    }
    for name, (model, normalizer, pre_tokenizer, decoder) in variants.items():
        tokenizer = Tokenizer.from_str(json.dumps({"model": sentencepiece_like(**model)}))
        tokenizer.normalizer, tokenizer.pre_tokenizer, tokenizer.decoder = normalizer, pre_tokenizer, decoder
        tokenizer.add_special_tokens(["<unk>", "<s>", "</s>", "<|im_start|>", "<|im_end|>"])
        tokenizer.add_tokens([AddedToken("<tag>", normalized=False), AddedToken("called", normalized=True)])
        if name != "never":
            tokenizer.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 1)])
        (Path(folder) / name).mkdir()
        tokenizer.save(str(Path(folder) / name / "tokenizer.json"))
        settings = {"tokenizer_class": "PreTrainedTokenizerFast", "bos_token": "<s>", "eos_token": "</s>"}
        (Path(folder) / name / "tokenizer_config.json").write_text(json.dumps(settings))


def folder_tokens(*folders):
    """Prints each tokenizer's cases, and the tokens that transformers adds to a text."""
    from transformers import PreTrainedTokenizerFast

    def expectations(tokenizer):
        cases = token_cases(
            lambda text: tokenizer.encode(text, add_special_tokens=False),
            lambda ids: tokenizer.decode(ids, skip_special_tokens=True),
        )
        return {"cases": cases, "added": tokenizer.encode("")}

    print(json.dumps([expectations(PreTrainedTokenizerFast.from_pretrained(folder)) for folder in folders]))


def chat_tokenizers(folder):
    """Saves a byte-level tokenizer and two like Mistral's, with the special tokens of the chat templates."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

    sentencepiece_tokenizers(folder)
    trained = Tokenizer(models.BPE())
    trained.pre_tokenizer, trained.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    options = {"vocab_size": 400, "initial_alphabet": pre_tokenizers.ByteLevel.alphabet(), "show_progress": False}
    trained.train_from_iterator(TEXTS, trainers.BpeTrainer(special_tokens=["<s>", "</s>"], **options))
    marks = ["<|im_start|>", "<|im_end|>", "<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"]
    tokenizers = {name: Tokenizer.from_file(f"{folder}/{name}/tokenizer.json") for name in ("first", "prepend")}
    for name, tokenizer in (tokenizers | {"bytes": trained}).items():
        tokenizer.add_special_tokens(marks if name == "first" else [*marks, "[INST]", "[/INST]"])
        if name == "bytes":
            tokenizer.add_tokens(["<think>", "</think>"])
            (Path(folder) / name).mkdir()
            (Path(folder) / name / "tokenizer_config.json").write_text(
                (Path(folder) / "first/tokenizer_config.json").read_text()
            )
        tokenizer.save(str(Path(folder) / name / "tokenizer.json"))


def apply_chat_templates(conversations, *folders):
    """Prints, for each tokenizer and conversation, its tokens alone and as a prompt; null if they are refused."""
    from jinja2 import TemplateError
    from transformers import PreTrainedTokenizerFast

    def expectation(tokenizer, messages):
        # Llama 3.2's template would otherwise take today's date.
        options = {"enable_thinking": False, "date_string": "26 Jul 2024", "return_dict": True}
        has_mask = "endgeneration" in tokenizer.chat_template
        try:
            whole = tokenizer.apply_chat_template(messages, return_assistant_tokens_mask=has_mask, **options)
            prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True, **options)
        except TemplateError:
            return None
        return {"conversation": whole["input_ids"], "mask": whole.get("assistant_masks"), "prompt": prompt["input_ids"]}

    tokenizers = map(PreTrainedTokenizerFast.from_pretrained, folders)
    print(json.dumps([[expectation(each, messages) for messages in json.loads(conversations)] for each in tokenizers]))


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


def llama_relatives(folder, tokenizer=None):
    """Saves random models like Llama, each in a folder with its logits and with the files of `tokenizer`."""
    import shutil

    import torch
    from safetensors.torch import save_file
    from transformers import AutoConfig, AutoModelForCausalLM

    window = {"use_sliding_window": True, "sliding_window": 24}
    variants = {
        "mistral": ("mistral", {"sliding_window": None}),
        "mistral_window": ("mistral", {"sliding_window": 24, "head_dim": 12}),
        "qwen2": ("qwen2", {"tie_word_embeddings": True, "sliding_window": 24}),
        "qwen2_window": ("qwen2", window | {"max_window_layers": 1}),
        "qwen3": ("qwen3", {"head_dim": 16}),
        "qwen3_window": ("qwen3", window | {"head_dim": 8, "layer_types": ["sliding_attention", "full_attention"]}),
    }
    sizes = {"vocab_size": 512, "hidden_size": 48, "intermediate_size": 40, "num_hidden_layers": 2}
    sizes |= {"num_attention_heads": 6, "num_key_value_heads": 2, "initializer_range": 0.2}
    torch.manual_seed(0)
    for name, (kind, changes) in variants.items():
        model = AutoModelForCausalLM.from_config(AutoConfig.for_model(kind, **sizes | changes))
        for weight in model.parameters():
            if weight.dim() == 1:
                torch.nn.init.uniform_(weight, 0.5, 1.5)
        model.save_pretrained(Path(folder) / name)
        for file in Path(tokenizer).glob("tokenizer*") if tokenizer else []:
            shutil.copy(file, Path(folder) / name)
        ids = torch.randint(512, [150])
        save_logits(model, ids, Path(folder) / name / "expected.safetensors")
        if not name.endswith("window"):
            continue

        # Once 40 tokens are read, all but every third of them are evicted.
        query, key = torch.arange(60)[:, None], torch.arange(60)
        seen = (key <= query) & ((query < 40) | (key >= 40) | (key % 3 == 0))
        masks = {"full_attention": seen[None, None], "sliding_attention": (seen & (query - key < 24))[None, None]}
        with torch.no_grad():
            logits = model(ids[None, :60], masks["sliding_attention"] if kind == "mistral" else masks).logits[0]
        save_file({"ids": ids[:60].clone(), "logits": logits}, Path(folder) / name / "evicted.safetensors")

    # transformers 4 wrote no layer_types.
    file = Path(folder) / "qwen2_window/config.json"
    config = json.loads(file.read_text())
    del config["layer_types"]
    file.write_text(json.dumps(config))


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
