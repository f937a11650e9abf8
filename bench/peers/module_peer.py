"""One of two ranks that train the twin of ../stripes/stripes.cpp. Usage: module_peer.py RANK CHECKPOINT

A request is "TRAINER STEPS DROPOUT NOISE", where the trainer is ddp or lightning. It trains from the checkpoint for
twice STEPS, and gives the seconds of the second half and the last loss.
"""

# mypy: disable-error-code="import-not-found,misc"

import itertools
import os
import sys
import time
from pathlib import Path
from typing import Any

import lightning
import torch
from rounds import report
from safetensors.torch import load_file
from torch import nn

BATCH_SIZE = 32


class Classifier(nn.Module):
    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.conv = nn.Conv2d(1, 8, 3)
        self.norm = nn.BatchNorm2d(8)
        self.drop = nn.Dropout(dropout)
        self.head = nn.Linear(8, 2)

    def forward(self, pictures: Any) -> Any:
        features = self.norm(self.conv(pictures)).relu()
        return self.head(self.drop(features.mean((2, 3))))


class Stripes(torch.utils.data.Dataset):
    def __init__(self, noise: float) -> None:
        self.noise = noise

    def __getitem__(self, index: int) -> tuple[Any, Any]:
        is_upright = int(index % 3 == 0)
        level = (torch.arange(8) % 2).view(8, 1).expand(8, 8)
        return (level.t() if is_upright else level) + 5 + torch.randn(1, 8, 8) * self.noise, torch.tensor(is_upright)

    def __len__(self) -> int:
        return 512


def make_optimizer(model: Any) -> Any:
    return torch.optim.RMSprop(model.parameters(), lr=0.01, foreach=True)


def train_with_ddp(network: Classifier, loader: Any, steps: int) -> tuple[float, float]:
    model = nn.parallel.DistributedDataParallel(network, gradient_as_bucket_view=True)
    optimizer = make_optimizer(model)
    batches = itertools.chain.from_iterable(itertools.repeat(loader))
    for _ in range(2):
        start = time.perf_counter()
        for pictures, classes in itertools.islice(batches, steps):
            loss = nn.functional.cross_entropy(model(pictures), classes)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    return time.perf_counter() - start, loss.item()


class TimedTask(lightning.LightningModule):
    def __init__(self, network: Classifier, steps: int) -> None:
        super().__init__()
        self.network = network
        self.steps = steps
        self.times: list[float] = []

    def training_step(self, batch: Any) -> Any:
        loss = nn.functional.cross_entropy(self.network(batch[0]), batch[1])
        self.loss = loss.detach()
        return loss

    def on_train_batch_end(self, *_: object) -> None:
        if self.global_step % self.steps == 0:
            self.times.append(time.perf_counter())

    def configure_optimizers(self) -> Any:
        return make_optimizer(self)


def train_with_lightning(network: Classifier, loader: Any, steps: int) -> tuple[float, float]:
    task = TimedTask(network, steps)
    lightning.Trainer(
        accelerator="cpu",
        devices=2,
        strategy=lightning.pytorch.strategies.DDPStrategy(gradient_as_bucket_view=True),
        max_steps=2 * steps,
        use_distributed_sampler=False,
        barebones=True,  # No logger, checkpoint, progress bar or summary.
    ).fit(task, loader)
    return task.times[1] - task.times[0], task.loss.item()


def main() -> None:
    rank, checkpoint = int(sys.argv[1]), Path(sys.argv[2])
    os.environ["LOCAL_RANK"] = str(rank)  # Tells Lightning to start no ranks of its own.
    torch.set_num_threads(1)
    torch.distributed.init_process_group("gloo", Path("module.store").absolute().as_uri(), rank=rank, world_size=2)
    for request in sys.stdin:
        trainer, steps, dropout, noise = request.split()
        network = Classifier(float(dropout))
        network.load_state_dict(load_file(checkpoint / "model.safetensors"))
        data = Stripes(float(noise))
        shares = torch.arange(len(data)).view(-1, 2, BATCH_SIZE // 2)[:, rank].tolist()
        train = {"ddp": train_with_ddp, "lightning": train_with_lightning}[trainer]
        report(*train(network, torch.utils.data.DataLoader(data, batch_sampler=shares), int(steps)))


if __name__ == "__main__":
    main()
