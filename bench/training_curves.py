"""Tables of learning curves: `-cn train` is run once at each point of a grid, so that searches can be replayed."""

import csv
import json
import math
import os
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

OBJECTIVE = "best_validation_loss"
VALIDATIONS = 50


@dataclass(frozen=True)
class Problem:
    name: str
    steps: int
    fixed: list[str]
    numbers: dict[str, list[float]]  # In rising order. A search draws their index.
    choices: dict[str, list[str]]

    def values(self) -> dict[str, list[str]]:
        return {key: [str(number) for number in numbers] for key, numbers in self.numbers.items()} | self.choices


def rates(lowest: float, highest: float) -> list[float]:
    return [float(f"{lowest * (highest / lowest) ** (i / 7):.2g}") for i in range(8)]


SHAPES = ["[16]", "[64,64]", "[32,32,32]"]

# The pruners' warm-up and ASHA's factor were chosen on these.
TUNING = [
    Problem(
        "few-examples",
        300,
        ["optimizer=adam", "data.classes=4", "data.train_size=512", "data.features=8", "data.seed=1"],
        {"optimizer.lr": rates(2e-4, 0.3), "network.dropout": [0.0, 0.2, 0.5], "batch_size": [4, 32]},
        {"network.hidden_sizes": SHAPES},
    ),
    Problem(
        "four-outputs",
        300,
        ["optimizer=sgd", "+data.outputs=4", "data.features=32", "data.seed=2"],
        {"optimizer.lr": rates(1e-3, 0.5), "optimizer.momentum": [0.0, 0.8, 0.95], "batch_size": [4, 32]},
        {"network.hidden_sizes": SHAPES},
    ),
]

REPORTED = [
    Problem(
        "regression",
        500,
        [],
        {"optimizer.lr": rates(1e-4, 0.2), "network.dropout": [0.0, 0.1, 0.3], "batch_size": [8, 32]},
        {"network.hidden_sizes": SHAPES, "network.activation": ["relu", "tanh"]},
    ),
    Problem(
        "classification",
        500,
        ["optimizer=sgd", "data.classes=10"],
        {
            "optimizer.lr": rates(1e-3, 1),
            "optimizer.momentum": [0.0, 0.9, 0.98],
            "optimizer.weight_decay": [0.0, 0.003],
            "batch_size": [8, 32],
        },
        {"network.hidden_sizes": SHAPES},
    ),
]


@dataclass(frozen=True)
class Run:
    rows: list[tuple[int, float]]  # The step and the validation loss.
    is_done: bool  # If not, it has diverged after these rows.

    def result(self) -> float:
        return min(loss for _, loss in self.rows) if self.is_done else math.inf


@dataclass(frozen=True)
class Table:
    runs: list[Run]  # The last parameter varies fastest.
    noise: float  # The standard deviation of the best point's result over ten seeds.


def train(ladon: str, problem: Problem, sweep: list[str]) -> list[Run]:
    every = problem.steps // VALIDATIONS
    settings = [f"max_steps={problem.steps}", f"validate_every={every}", f"log_every={every}", "checkpoint=null"]
    with tempfile.TemporaryDirectory() as folder:
        command = [ladon, "-cn", "train", "-m", "hydra.sweep.dir=.", *settings, *problem.fixed, *sweep]
        environment = os.environ | {"OMP_NUM_THREADS": "1"}
        subprocess.run(command, cwd=folder, env=environment, check=False, capture_output=True)
        with Path(folder, "results.csv").open() as results:
            jobs = sorted(csv.DictReader(results), key=lambda job: int(job["job"]))
        return [Run(read_rows(Path(folder, job["folder"], "metrics.csv")), job["status"] == "done") for job in jobs]


def read_rows(file: Path) -> list[tuple[int, float]]:
    rows = csv.DictReader(file.read_text().splitlines()) if file.exists() else []
    return [(int(row["step"]), float(row["validation_loss"])) for row in rows if row.get("validation_loss")]


def record(ladon: str, problem: Problem) -> Table:
    runs = train(ladon, problem, [f"{key}={','.join(values)}" for key, values in problem.values().items()])
    cell = min(range(len(runs)), key=lambda i: runs[i].result())
    best = []
    for key, values in reversed(problem.values().items()):
        cell, index = divmod(cell, len(values))
        best.append(f"{key}={values[index]}")
    return Table(runs, statistics.stdev(run.result() for run in train(ladon, problem, [*best, "seed=range(10)"])))


def table_of(ladon: str, problem: Problem, cache: Path) -> Table:
    """Records the table, unless the folder `cache` has it."""
    file = cache / f"{problem.name}.json"
    if not file.exists():
        table = record(ladon, problem)
        cache.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps({"runs": [[run.rows, run.is_done] for run in table.runs], "noise": table.noise}))
    stored = json.loads(file.read_text())
    return Table([Run([(step, loss) for step, loss in rows], done) for rows, done in stored["runs"]], stored["noise"])
