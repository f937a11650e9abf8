"""Makes the offline demo: the `surnames` task, and a tiny Llama that is trained to solve it.

Usage: .deps/reference/bin/python data/make_demo.py [FOLDER]    (default: the folder of this script)

A text names a few people, among sentences about other things. The question, which comes last, asks for the surname of
one. The model trains with its whole cache, on texts of its own, and never meets a memory policy.
"""

# PyTorch and transformers are not installed beside mypy.
# mypy: disable-error-code="import-not-found"

import json
import random
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import LlamaConfig, LlamaForCausalLM

NAMES = ["Ada", "Ben", "Cleo", "Dan", "Eva", "Finn", "Gus", "Hana", "Ivo", "Jo", "Kai", "Lena", "Max", "Nia", "Omar"]
SURNAMES = ["Abe", "Berg", "Cruz", "Diaz", "Eze", "Ford", "Gill", "Holt", "Ito", "Kaya", "Lund", "Moss", "Nagy", "Rao"]
SURNAMES += ["Shah", "Tran", "Voss", "Webb", "Yang", "Zorn"]
DEEDS = ["called", "left", "wrote", "came"]
THINGS = ["river", "garden", "road", "market", "bridge", "forest", "harbour", "tower", "field", "station"]
VERBS = ["looks", "seems", "stays", "grows"]
QUALITIES = ["quiet", "busy", "cold", "bright", "dark", "empty", "wet", "warm"]
BOS, EOS = "<s>", "</s>"
QUESTION = "\nFull name: "


def make_text(rng: random.Random, count: int, other_sentences: int) -> tuple[str, dict[str, str]]:
    """Returns a text, and the surname of each person in it."""
    people = dict(zip(rng.sample(NAMES, count), rng.sample(SURNAMES, count), strict=True))
    sentences = [f"{name} {surname} {rng.choice(DEEDS)}." for name, surname in people.items()]
    for _ in range(other_sentences):
        sentences.append(f"The {rng.choice(THINGS)} {rng.choice(VERBS)} {rng.choice(QUALITIES)}.")
    rng.shuffle(sentences)
    return " ".join(["Notes:", *sentences]), people


def make_training_text(rng: random.Random, most_other_sentences: int) -> str:
    text, people = make_text(rng, rng.randint(2, 6), rng.randint(0, most_other_sentences))
    for name in rng.choices(list(people), k=6):
        text += f"{QUESTION}{name} {people[name]}"
    return f"{BOS}{text}\n"


def make_drill(rng: random.Random) -> str:
    """Random words, twice. On the task's texts alone the model settles for guessing among the surnames that it saw."""
    words = rng.sample(NAMES + SURNAMES + DEEDS + THINGS + VERBS + QUALITIES, rng.randint(4, 16))
    return " ".join([f"{BOS}Notes:", *words, *words])


@dataclass(frozen=True)
class Lesson:
    make_text: Callable[[random.Random], str]
    steps: int
    batch_size: int
    learning_rate: float


LESSONS = [
    Lesson(make_drill, 800, 32, 2e-3),
    Lesson(lambda rng: make_training_text(rng, 4), 400, 16, 1e-3),
    Lesson(lambda rng: make_training_text(rng, 40), 700, 8, 1e-3),
    Lesson(lambda rng: make_training_text(rng, 40), 200, 8, 2e-4),
]


def write_records(file: Path, count: int) -> None:
    rng = random.Random(file.name)
    with file.open("w") as out:
        for _ in range(count):
            context, people = make_text(rng, count=5, other_sentences=25)
            name = rng.choice(list(people))
            print(json.dumps({"input": name, "context": context, "answers": [people[name]]}), file=out)


def train_tokenizer() -> Tokenizer:
    rng = random.Random("tokenizer")
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(special_tokens=[BOS, EOS], initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator((make_training_text(rng, 10).removeprefix(BOS) for _ in range(500)), trainer)
    return tokenizer


def train_model(tokenizer: Tokenizer) -> LlamaForCausalLM:
    bos, eos = tokenizer.token_to_id(BOS), tokenizer.token_to_id(EOS)
    config = LlamaConfig(
        vocab_size=tokenizer.get_vocab_size(),
        hidden_size=64,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        head_dim=32,
        max_position_embeddings=512,
        tie_word_embeddings=True,
        initializer_range=0.05,
        bos_token_id=bos,
        eos_token_id=eos,
    )
    model = LlamaForCausalLM(config)
    optimizer = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.98), weight_decay=0.05)
    question_mark = tokenizer.encode(" name").ids[0]  # Three tokens before each answer.
    rng = random.Random("model")
    for lesson in LESSONS:
        optimizer.param_groups[0]["lr"] = lesson.learning_rate
        for step in range(1, lesson.steps + 1):
            texts = [lesson.make_text(rng) for _ in range(lesson.batch_size)]
            rows = [torch.tensor(tokenizer.encode(text).ids) for text in texts]
            ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=eos)
            logits = model(ids, use_cache=False).logits
            losses = torch.nn.functional.cross_entropy(logits[:, :-1].transpose(1, 2), ids[:, 1:], reduction="none")
            text_loss = losses[ids[:, 1:] != eos].mean()
            answer_losses = losses[:, 2:][ids[:, :-3] == question_mark]
            answer_loss = answer_losses.sum() / max(len(answer_losses), 1)
            optimizer.zero_grad()
            (text_loss + answer_loss).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            if step % 100 == 0:
                print(f"step {step}: loss {text_loss.item():.3f}, on the answers {answer_loss.item():.3f}", flush=True)
    return model


def main() -> None:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    torch.manual_seed(0)
    torch.set_num_threads(1)

    task = root / "surnames"
    task.mkdir(parents=True, exist_ok=True)
    write_records(task / "train.jsonl", 320)
    write_records(task / "test.jsonl", 200)

    folder = root / "tiny-llama"
    tokenizer = train_tokenizer()
    train_model(tokenizer).to(torch.bfloat16).save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    settings = {"tokenizer_class": "PreTrainedTokenizerFast", "bos_token": BOS, "eos_token": EOS}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings, indent=2) + "\n")


if __name__ == "__main__":
    main()
