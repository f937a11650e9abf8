"""Trains runs of own_modules.cpp again under PyTorch's DDP. Usage: module_reference.py RANKS RUN...

The first weights of RUN are those of the run RUN-first, and its data must not be shuffled. RUN/reference.json gets what
the run should have logged, and how far its last weights, buffers and averages are from PyTorch's.
"""

import contextlib
import json
import math
import os
import sys
from collections import defaultdict
from pathlib import Path

import torch
import torch.distributed as dist
import yaml
from safetensors.torch import load_file
from torch import nn
from torch.nn.functional import cross_entropy
from torch.nn.parallel import DistributedDataParallel
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn


class Mixed(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Linear(3, 6, bias=False)
        self.norm = nn.BatchNorm1d(6)
        self.shared = self.again = nn.Linear(6, 6)
        self.rare = nn.Linear(6, 6)
        self.spare = nn.Linear(6, 6)
        self.head = nn.Linear(6, 3)

    def forward(self, rows):
        values = self.again(self.shared(self.norm(self.first(rows)).relu()).tanh())
        if self.training and rows[0][0] > 0.5:
            values = values + self.rare(values)
        return self.head(values)


def rows(split, indices):
    numbers = [split.get("first", 0) + i % split["count"] for i in indices]
    inputs = torch.tensor([[math.sin(x), math.cos(3 * x), math.sin(7 * x)] for x in numbers])
    return inputs, inputs.argmax(1)


def own_share(config, step):
    size = config["batch_size"] // dist.get_world_size()
    first = step * config["batch_size"] + dist.get_rank() * size
    return rows(config["data"]["train"], range(first, first + size))


def mean_over_ranks(tensor):
    tensor = tensor.detach().clone()
    dist.all_reduce(tensor)
    return tensor.item() / dist.get_world_size()


def arguments_of(node):
    return {key: value for key, value in node.items() if not key.startswith("_") and key != "decay_vectors"}


def build_optimizer(node, module):
    kind = getattr(torch.optim, node["_target_"].rpartition(".")[2].replace("Sgd", "SGD"))
    return kind(module.parameters(), **arguments_of(node))


def autocast(config):
    dtype = getattr(torch, config["dtype"])
    return torch.autocast("cpu", dtype, enabled=dtype != torch.float32, cache_enabled=False)


def build_scaler(config):
    return torch.amp.GradScaler("cpu", enabled=config["dtype"] == "float16", **config["loss_scaling"])


def update_scale(scaler, logged):
    if scaler.is_enabled():
        logged["loss_scale"].append(scaler.get_scale())
    scaler.update()


def validate(model, config):
    split = config["data"]["validation"]
    inputs, classes = rows(split, range(split["count"]))
    with torch.no_grad(), autocast(config):
        scores = model.eval()(inputs).float()
    model.train()
    f1, auc = [], []
    for i in range(3):
        actual, predicted = classes == i, scores.argmax(1) == i
        f1.append(2 * (actual & predicted).sum() / (actual.sum() + predicted.sum()))
        chances = scores.softmax(1)[:, i]
        auc.append(((chances[actual, None] - chances[None, ~actual]).sign().mean() + 1) / 2)
    return {"loss": cross_entropy(scores, classes), "f1": sum(f1) / 3, "auc": sum(auc) / 3}


def train_mixed(config, weights, logged):
    model = Mixed()
    model.load_state_dict(weights)
    replica = DistributedDataParallel(model, find_unused_parameters=True)
    optimizer = build_optimizer(config["optimizer"], model)
    scaler = build_scaler(config)
    plateau = None
    if config["schedule"]["_target_"].endswith("Plateau"):
        plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, **arguments_of(config["schedule"]))
    ema = config["callbacks"].get("ema")
    if ema:
        averaged = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(ema["decay"]), use_buffers=True)
        averaged.update_parameters(model)

    for step in range(config["max_steps"]):
        inputs, classes = own_share(config, step)
        size = config["micro_batch_size"] or len(inputs)
        optimizer.zero_grad()
        total = 0
        for first in range(0, len(inputs), size):
            with replica.no_sync() if first + size < len(inputs) else contextlib.nullcontext():
                with autocast(config):
                    loss = cross_entropy(replica(inputs[first : first + size]), classes[first : first + size])
                scaler.scale(loss * size / len(inputs)).backward()
            total += loss * size / len(inputs)
        scaler.unscale_(optimizer)
        norm = nn.utils.clip_grad_norm_(model.parameters(), config["clip_norm"] or 1e9)
        if norm.isfinite():
            logged["gradient_norm"].append(norm.item())
        logged["loss"].append(mean_over_ranks(total))
        logged["lr"].append(optimizer.param_groups[0]["lr"])
        scaler.step(optimizer)
        update_scale(scaler, logged)
        if ema:
            averaged.update_parameters(model)
        if (step + 1) % config["validate_every"] == 0:
            results = [validate(averaged.module if ema else model, config)]
            dist.broadcast_object_list(results)  # Only rank 0's buffers count.
            for name, value in results[0].items():
                logged["validation_" + name].append(value.item())
            if plateau:
                plateau.step(results[0]["loss"].item())
    states = {"model": model.state_dict()}
    if ema:  # PyTorch averages integers too, and ladon copies them.
        states["callback_ema"] = averaged.module.state_dict() | {
            "norm.num_batches_tracked": model.norm.num_batches_tracked
        }
    return states


def train_pair(config, weights, logged):
    model = nn.ModuleDict({"left": nn.Linear(3, 1), "right": nn.Linear(3, 1)})
    model.load_state_dict(weights)
    left, right = (DistributedDataParallel(module) for module in model.values())
    optimizers = {
        name: build_optimizer(entry.get("optimizer", config["optimizer"]), model[name])
        for name, entry in config["optimizers"].items()
    }
    scaler = build_scaler(config)

    def minimize(name, loss):
        optimizers[name].zero_grad()
        scaler.scale(loss).backward()
        scaler.step(optimizers[name])
        logged[name + "_loss"].append(mean_over_ranks(loss))

    for step in range(config["max_steps"]):
        inputs, classes = own_share(config, step)
        logged["first_input"].append(mean_over_ranks(inputs[:, 0].mean()))
        with autocast(config):
            loss = (left(inputs) - model["right"](inputs).detach() - 1).square().mean()
        minimize("left", loss.float())
        with autocast(config):
            errors = (right(inputs) * model["left"](inputs).detach()).squeeze(1) - classes
            loss = (errors.square() * (classes != 0)).sum()
        minimize("right", loss.float() / mean_over_ranks((classes != 0).sum()))
        update_scale(scaler, logged)
    return {"model": model.state_dict()}


def work(rank, ranks, runs):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    dist.init_process_group("gloo", Path(runs[0], "store").absolute().as_uri(), rank=rank, world_size=ranks)
    for run in map(Path, runs):
        config = yaml.safe_load((run / ".hydra/config.yaml").read_text())
        train = train_pair if config["network"]["_target_"].endswith("Pair") else train_mixed
        logged = defaultdict(list)
        states = train(config, load_file(f"{run}-first/checkpoints/last/model.safetensors"), logged)
        distances = {}
        for part, state in states.items():
            stored = load_file(run / f"checkpoints/last/{part}.safetensors")
            assert stored.keys() == state.keys(), stored.keys()
            distances |= {f"{part} {name}": (stored[name] - state[name]).abs().max().item() for name in state}
        if rank == 0:
            (run / "reference.json").write_text(json.dumps({"logged": logged, "distances": distances}))
    dist.destroy_process_group()


if __name__ == "__main__":
    torch.multiprocessing.spawn(work, (int(sys.argv[1]), sys.argv[2:]), nprocs=int(sys.argv[1]))
