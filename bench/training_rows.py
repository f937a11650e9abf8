"""ladon's trainer beside PyTorch's DDP and Lightning, from the same weights and on the same batches."""

import json
import math
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import LADON, ROOT, Row, Setting, peer, require, run, seconds_between, serve

TRAIN = [str(LADON), "-cn", "train", "ladon.threads=1", "shuffle=false"]
TRAIN += ["checkpoint_every=1000000", "log_every=1000000"]
LAYERS = ["schedule=constant", "data.validation_fraction=0", "optimizer.lr=1e-4", "optimizer.weight_decay=0"]


def write_table(file: Path) -> list[str]:
    rng = random.Random(0)
    rows = [[rng.gauss(0, 1) for _ in range(16)] for _ in range(1024)]
    lines = [",".join(f"{cell:.5f}" for cell in [*row, math.sin(row[0]) + row[1] * row[2]]) for row in rows]
    file.write_text("\n".join([",".join([*(f"x{i}" for i in range(16)), "y"]), *lines]) + "\n")
    return ["data=csv", "data.target=y", "data.task=regression", "data.standardize=false"]


def write_texts(file: Path) -> list[str]:
    """Each of these words is one of the tiny Llama's tokens, so every example has 64 targets."""
    rng = random.Random(0)
    words = [" river", " garden", " road", " looks", " seems", " quiet", " busy", " cold"]
    file.write_text("".join(json.dumps({"text": "".join(rng.choices(words, k=63))}) + "\n" for _ in range(256)))
    sizes = ["network.layers=4", "network.hidden_size=128", "network.inner_size=384"]
    return ["data=jsonl", "data.pack=false", "network=llama", *sizes]


@contextmanager
def two_ranks(script: str, arguments: list[str], folder: Path) -> Iterator[Callable[[str], tuple[float, float]]]:
    """Gives a function that sends a peer's ranks a request, and returns the seconds and their mean loss."""
    with (
        serve([*peer(script), "0", *arguments], folder, GLOO_SOCKET_IFNAME="lo") as left,
        serve([*peer(script), "1", *arguments], folder, GLOO_SOCKET_IFNAME="lo") as right,
    ):

        def ask(request: str) -> tuple[float, float]:
            right.send(request)
            (seconds, left_loss), (_, right_loss) = left.ask(request), right.receive()
            return seconds, (float(left_loss) + float(right_loss)) / 2

        yield ask


def train_with_ladon(command: list[str], steps: int, run_folder: Path) -> tuple[float, float]:
    """Trains on two ranks for twice the steps, and returns the seconds of the second half and the last loss."""
    length = [f"max_steps={2 * steps}", f"validate_every={steps}"]
    _, log = run([*command, *length, "ladon.nprocs=2", f"hydra.run.dir={run_folder.name}"], run_folder.parent)
    loss = json.loads((run_folder / "metrics.json").read_text())["loss"]
    return seconds_between(log, f"Step {steps}:", f"Step {2 * steps}:"), loss


def first_weights(command: list[str], run_folder: Path) -> Path:
    run([*command, "max_steps=0", f"hydra.run.dir={run_folder.name}"], run_folder.parent)
    return run_folder / "checkpoints/last"


def require_same_loss(loss: float, expected: float, name: str) -> None:
    require(math.isclose(loss, expected, rel_tol=1e-3), f"ladon ends at {loss}, and {name} at {expected}")


def layers_step(setting: Setting) -> Iterator[Row]:
    folder = setting.folder
    for name, data, write, batch_size, steps in [
        ("MLP", folder / "rows.csv", write_table, 32, 500),
        ("Llama", folder / "texts.jsonl", write_texts, 16, 20),
    ]:
        train = [*TRAIN, *LAYERS, *write(data), f"data.train={data}", f"batch_size={batch_size}"]
        first = first_weights(train, folder / name)
        row = Row(f"a DDP step of a small {name} on two ranks")
        with two_ranks("ddp_peer.py", [str(first), str(data), str(batch_size), str(steps)], folder) as ask:
            for turn in range(setting.rounds):
                seconds, expected = ask("")
                own, loss = train_with_ladon(train, steps, folder / f"{name}-{turn}")
                require_same_loss(loss, expected, "PyTorch")
                row.pairs.append((seconds / steps, own / steps))
        row.note = f"{(first / 'model.safetensors').stat().st_size / 1000:,.0f} kB of weights"
        yield row


def module_step(setting: Setting) -> Iterator[Row]:
    """The two sides draw different random numbers, so their losses are compared in a run without noise or dropout."""
    folder, steps, checked_steps = setting.folder, 500, 10
    train = ["env", f"LADON_PLUGIN_PATH={ROOT / 'build/bench/plugins'}", *TRAIN, "experiment=stripes"]
    first = first_weights(train, folder / "module")
    without_chance = ["network.dropout=0", "data.train.noise=0"]
    _, loss = train_with_ladon([*train, *without_chance], checked_steps, folder / "module-checked")
    peers = {"ddp": "PyTorch DDP", "lightning": "Lightning"}
    rows = {key: Row("a DDP step of a user's module on two ranks", note=f"beside {peers[key]}") for key in peers}
    with two_ranks("module_peer.py", [str(first)], folder) as ask:
        for key, name in peers.items():
            require_same_loss(loss, ask(f"{key} {checked_steps} 0 0")[1], name)
        for turn in range(setting.rounds):
            own, _ = train_with_ladon(train, steps, folder / f"module-{turn}")
            for key, row in rows.items():
                row.pairs.append((ask(f"{key} {steps} 0.1 0.3")[0] / steps, own / steps))
    yield from rows.values()


def ddp_step(setting: Setting) -> Iterator[Row]:
    yield from layers_step(setting)
    yield from module_step(setting)
