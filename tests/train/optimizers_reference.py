"""Trains runs of the experiment `twin` again with Hydra and PyTorch. Usage: optimizers_reference.py RUN...

The first weights of RUN are those of the run RUN-first. RUN/reference.json gets what the run should have logged,
and how far its last weights and buffers are from PyTorch's.
"""

import json
import re
import sys
from collections import defaultdict
from pathlib import Path

import torch
import yaml
from hydra.utils import instantiate
from safetensors.torch import load_file
from torch import nn

STEPS_PER_EPOCH = 3


class Mlp(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList([nn.Linear(3, 5), nn.Linear(5, 3)])

    def forward(self, rows):
        return self.layers[1](self.layers[0](rows).tanh())


def waves(task, first):
    phases = torch.arange(first, first + 8).outer(torch.tensor([1, 3, 8]))
    if task == "next_token":
        return phases % 7, (phases.square() + 1) % 7
    return phases.sin(), phases.sin().square() if task == "regression" else phases.sin().argmax(1)


def build_loss(node):
    weights = {key: torch.tensor(node[key], dtype=torch.float) for key in ("weight", "pos_weight") if key in node}
    return instantiate(node, **weights)


def build_optimizer(config, model):
    rest = dict(model.named_parameters())
    groups = []
    for name, entry in config["parameter_groups"].items():
        pattern = "|".join(entry.pop("parameters", [rf"{name}\..*"]))
        own = [rest.pop(each) for each in list(rest) if re.fullmatch(pattern, each)]
        groups.append({"params": own, "metric": f"{name}_lr"} | entry)
    groups.append({"params": list(rest.values()), "metric": "lr"})
    return instantiate(config["optimizer"], _partial_=True, _convert_="all")(groups)


def build_scheduler(config, optimizer):
    """Returns the scheduler and the number of steps between its own."""
    node = config["schedule"]
    if not node["_target_"].startswith("torch."):
        return torch.optim.lr_scheduler.LambdaLR(optimizer, lambda _: 1), 1
    every = 1 if node.pop("interval", "epoch") == "step" else STEPS_PER_EPOCH
    if node["_target_"].endswith("Plateau"):
        every = config["validate_every"]
    if node["_target_"].endswith("OneCycleLR"):
        every = 1
        node.setdefault("max_lr", [group["lr"] for group in optimizer.param_groups])
        if "epochs" not in node:
            node.setdefault("total_steps", config["max_steps"])
    return instantiate(node, _partial_=True, _convert_="all")(optimizer), every


def train(run):
    config = yaml.safe_load((run / ".hydra/config.yaml").read_text())
    is_chain = config["network"]["_target_"] == "ladon.train.Mlp"
    model = Mlp() if is_chain else instantiate(config["network"], _convert_="all")
    model.load_state_dict(load_file(f"{run}-first/checkpoints/last/model.safetensors"))
    criterion = build_loss(config["objective"] or {"_target_": "torch.nn.CrossEntropyLoss"})
    optimizer = build_optimizer(config, model)
    scheduler, every = build_scheduler(config, optimizer)

    def loss_from(first):
        inputs, targets = waves(config["data"]["task"], first)
        return criterion(model(inputs).movedim(-1, 1), targets)

    logged = defaultdict(list)
    for step in range(config["max_steps"]):
        model.train()
        optimizer.zero_grad()
        loss = loss_from(1 + step % STEPS_PER_EPOCH * 8)
        loss.backward()
        optimizer.step()
        logged["loss"].append(loss.item())
        for group in optimizer.param_groups:
            logged[group["metric"]].append(group["lr"])
        if (step + 1) % config["validate_every"] == 0:
            model.eval()
            logged["validation_loss"].append(loss_from(101).item())
        if (step + 1) % every == 0:
            follows_loss = isinstance(scheduler, torch.optim.lr_scheduler.ReduceLROnPlateau)
            scheduler.step(*logged["validation_loss"][-1:] if follows_loss else ())

    stored = load_file(run / "checkpoints/last/model.safetensors")
    distance = max((stored[name] - tensor).abs().max().item() for name, tensor in model.state_dict().items())
    (run / "reference.json").write_text(json.dumps({"logged": logged, "distance": distance}))


if __name__ == "__main__":
    for folder in sys.argv[1:]:
        train(Path(folder))
