"""Trains ladon's runs again in PyTorch, and prints what they should have logged. Usage: reference.py RUN...

The first weights of RUN are those of the run RUN-first. The data must not be shuffled or held out.
"""

import copy
import csv
import json
import sys
from pathlib import Path

import torch
import transformers
import yaml
from safetensors.torch import load_file
from torch.nn.utils import parameters_to_vector
from torch.nn.utils.rnn import pad_sequence


class Mlp(torch.nn.Module):
    def __init__(self, checkpoint):
        super().__init__()
        weights = load_file(checkpoint / "model.safetensors")
        shapes = [weights[f"layers.{i}.weight"].shape for i in range(len(weights) // 2)]
        self.layers = torch.nn.ModuleList(torch.nn.Linear(inputs, outputs) for outputs, inputs in shapes)
        self.load_state_dict(weights)

    def forward(self, values):
        for layer in self.layers[:-1]:
            values = layer(values).relu()
        return self.layers[-1](values)


def load_model(checkpoint):
    if not (checkpoint / "config.json").exists():
        return Mlp(checkpoint)
    model, faults = transformers.AutoModelForCausalLM.from_pretrained(checkpoint, output_loading_info=True)
    assert not any(faults.values()), faults
    return model.train()


def table_examples(data):
    rows = [[float(cell) for cell in row] for row in list(csv.reader(Path(data["train"]).read_text().splitlines()))[1:]]

    def loss(model, batch):
        table = torch.tensor(batch)
        if data["task"] == "regression":
            return torch.nn.functional.mse_loss(model(table[:, :-1]), table[:, -1:])
        return torch.nn.functional.cross_entropy(model(table[:, :-1]), table[:, -1].long())

    return rows, loss


def record_examples(data, checkpoint):
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(checkpoint)
    examples = []
    for record in map(json.loads, Path(data["train"]).read_text().splitlines()):
        if "messages" in data:
            chat = tokenizer.apply_chat_template(record["messages"], return_assistant_tokens_mask=True)
            ids, mask = torch.tensor(chat["input_ids"]), torch.tensor(chat["assistant_masks"])
            examples.append((ids, ids.where(mask == 1, -100)))
            continue
        prompt, answer = (
            tokenizer.encode(data[key].format(**record), add_special_tokens=False) for key in ("template", "completion")
        )
        prompt, answer = [tokenizer.bos_token_id, *prompt], [*answer, tokenizer.eos_token_id]
        examples.append((torch.tensor(prompt + answer), torch.tensor([-100] * len(prompt) + answer)))

    def loss(model, batch):
        ids, labels = zip(*batch, strict=True)
        return model(pad_sequence(ids, True), labels=pad_sequence(labels, True, -100), use_cache=False).loss

    return examples, loss


def make_optimizer(model, options):
    kind = {"Sgd": torch.optim.SGD, "Adam": torch.optim.Adam, "AdamW": torch.optim.AdamW}
    kind = kind[options.pop("_target_").removeprefix("ladon.train.")]
    of_vectors = options["weight_decay"] if options.pop("decay_vectors", True) else 0
    matrices = {"params": [weight for weight in model.parameters() if weight.dim() > 1]}
    vectors = {"params": [weight for weight in model.parameters() if weight.dim() == 1], "weight_decay": of_vectors}
    return kind([matrices, vectors], **options)


def make_schedule(optimizer, warmup, steps):
    schedules = torch.optim.lr_scheduler
    rise = schedules.LinearLR(optimizer, 1 / warmup, total_iters=warmup - 1)
    return schedules.SequentialLR(optimizer, [rise, schedules.CosineAnnealingLR(optimizer, steps - warmup)], [warmup])


def replay(run):
    config = yaml.safe_load(Path(run, ".hydra/config.yaml").read_text())
    first, last = Path(f"{run}-first/checkpoints/last"), Path(run, "checkpoints/last")
    data = config["data"]
    examples, loss_of = table_examples(data) if "task" in data else record_examples(data, last)
    model = load_model(first)
    start = parameters_to_vector(model.parameters())
    optimizer = make_optimizer(model, config["optimizer"])
    schedule = make_schedule(optimizer, config["schedule"]["steps"], config["max_steps"])

    log = {"loss": [], "gradient_norm": [], "lr": []}
    size = config["batch_size"]
    before = copy.deepcopy(model)
    for step in range(config["max_steps"]):
        now = copy.deepcopy(model)
        used = before if config["parallel"].get("asynchronous") else now
        loss = loss_of(used, [examples[place % len(examples)] for place in range(step * size, (step + 1) * size)])
        for weight, gradient in zip(model.parameters(), torch.autograd.grad(loss, [*used.parameters()]), strict=True):
            weight.grad = gradient
        norm = torch.nn.utils.clip_grad_norm_(model.parameters(), config["clip_norm"] or float("inf"))
        for name, value in zip(log, (loss.item(), norm.item(), schedule.get_last_lr()[0]), strict=True):
            log[name].append(value)
        optimizer.step()
        schedule.step()
        before = now

    ours, theirs = (parameters_to_vector(each.parameters()) for each in (load_model(last), model))
    return log | {"weight_error": (ours - theirs).norm().item(), "weight_change": (theirs - start).norm().item()}


if __name__ == "__main__":
    print(json.dumps({run: replay(run) for run in sys.argv[1:]}))
