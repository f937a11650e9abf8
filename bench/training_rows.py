"""ladon's trainer beside PyTorch's DDP, from the same weights and on the same batches."""

import json
import math
import random
from collections.abc import Iterator
from pathlib import Path

from measure import LADON, Row, Setting, peer, require, run, seconds_between, serve

TRAIN = ["-cn", "train", "ladon.threads=1", "shuffle=false", "schedule=constant", "data.validation_fraction=0"]
TRAIN += ["optimizer.lr=1e-4", "optimizer.weight_decay=0", "checkpoint_every=1000000", "log_every=1000000"]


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


def ddp_step(setting: Setting) -> Iterator[Row]:
    folder = setting.folder
    for name, data, write, batch_size, steps in [
        ("MLP", folder / "rows.csv", write_table, 32, 500),
        ("Llama", folder / "texts.jsonl", write_texts, 16, 20),
    ]:
        train = [str(LADON), *TRAIN, *write(data), f"data.train={data}", f"batch_size={batch_size}"]
        run([*train, "max_steps=0", f"hydra.run.dir={name}"], folder)
        first = folder / name / "checkpoints/last"
        arguments = [str(first), str(data), str(batch_size), str(steps)]
        row = Row(f"a DDP step of a small {name} on two ranks")
        with (
            serve([*peer("ddp_peer.py"), "0", *arguments], folder, GLOO_SOCKET_IFNAME="lo") as left,
            serve([*peer("ddp_peer.py"), "1", *arguments], folder, GLOO_SOCKET_IFNAME="lo") as right,
        ):
            for turn in range(setting.rounds):
                right.send()
                (seconds, left_loss), (_, right_loss) = left.ask(), right.receive()
                length = [f"max_steps={2 * steps}", f"validate_every={steps}"]
                _, log = run([*train, *length, "ladon.nprocs=2", f"hydra.run.dir={name}-{turn}"], folder)
                loss = json.loads((folder / f"{name}-{turn}/metrics.json").read_text())["loss"]
                expected = (float(left_loss) + float(right_loss)) / 2
                require(math.isclose(loss, expected, rel_tol=1e-3), f"ladon ends at {loss}, and PyTorch at {expected}")
                own = seconds_between(log, f"Step {steps}:", f"Step {2 * steps}:")
                row.pairs.append((seconds / steps, own / steps))
        row.note = f"{(first / 'model.safetensors').stat().st_size / 1000:,.0f} kB of weights"
        yield row
