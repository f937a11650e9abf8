"""ladon's TPE beside Optuna's: how far above the minimum each ends, on five standard functions.

Usage: .deps/reference/bin/python bench/tpe.py [--ladon PROGRAM] [--seeds 20] [--trials 100] [--multivariate]

Both have the settings that hydra/sweeper=optuna gives, and run one trial at a time. ladon is run as a user runs it,
with awk as the job. The exit status is 1 if its median is above Optuna's on any function.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import optuna  # type: ignore[import-not-found]


@dataclass(frozen=True)
class Function:
    name: str
    bounds: list[tuple[float, float]]
    minimum: float
    formula: str  # Of x0, x1...; both Python and awk read it.


def total(term: str, count: int) -> str:
    """The sum of a term over the variables X, each with its successor Y."""
    return "(" + " + ".join(term.replace("X", f"x{i}").replace("Y", f"x{i + 1}") for i in range(count)) + ")"


def hartmann() -> str:
    heights = [1.0, 1.2, 3.0, 3.2]
    slopes = [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
    centres = [
        [0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886],
        [0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991],
        [0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650],
        [0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381],
    ]
    distances = [" + ".join(f"{slopes[k][i]} * (x{i} - {centres[k][i]})^2" for i in range(6)) for k in range(4)]
    return "0" + "".join(f" - {heights[k]} * exp(-({distances[k]}))" for k in range(4))


FUNCTIONS = [
    Function(
        "Branin",
        [(-5, 10), (0, 15)],
        0.397887,
        "(x1 - 5.1 / (4 * pi^2) * x0^2 + 5 / pi * x0 - 6)^2 + 10 * (1 - 1 / (8 * pi)) * cos(x0) + 10",
    ),
    Function("Hartmann", [(0, 1)] * 6, -3.32237, hartmann()),
    Function("Rosenbrock", [(-5, 10)] * 4, 0, total("100 * (Y - X^2)^2 + (1 - X)^2", 3)),
    Function("Rastrigin", [(-5.12, 5.12)] * 5, 0, total("X^2 - 10 * cos(2 * pi * X) + 10", 5)),
    Function(
        "Ackley",
        [(-32.768, 32.768)] * 10,
        0,
        f"20 + exp(1) - 20 * exp(-0.2 * sqrt({total('X^2', 10)} / 10)) - exp({total('cos(2 * pi * X)', 10)} / 10)",
    ),
]


def with_optuna(function: Function, seed: int, options: argparse.Namespace) -> float:
    formula = compile(function.formula.replace("^", "**"), function.name, "eval")

    def objective(trial: optuna.Trial) -> float:
        point = {f"x{i}": trial.suggest_float(f"x{i}", low, high) for i, (low, high) in enumerate(function.bounds)}
        return float(eval(formula, dict(vars(math)), point))

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed, multivariate=options.multivariate))
    study.optimize(objective, n_trials=options.trials)
    return float(study.best_value)


def with_ladon(function: Function, seed: int, options: argparse.Namespace) -> float:
    program = f'BEGIN {{ printf "{{\\"value\\": %.17g}}", ({function.formula}) > (folder "/metrics.json") }}'
    variables = [f"x{i}=${{x{i}}}" for i in range(len(function.bounds))]
    variables += [f"pi={math.pi}", "folder=${hydra:runtime.output_dir}"]
    with tempfile.TemporaryDirectory() as folder:
        search = [
            *("--config-path", folder, "--multirun", "hydra.sweep.dir=sweep", "hydra/sweeper=optuna"),
            *(f"hydra.sweeper.n_trials={options.trials}", "hydra.sweeper.n_jobs=1"),
            *(f"hydra.sweeper.sampler.seed={seed}", f"hydra.sweeper.sampler.multivariate={options.multivariate}"),
            *(f"+x{i}=interval({low},{high})" for i, (low, high) in enumerate(function.bounds)),
        ]
        job = ["awk", *(word for variable in variables for word in ("-v", variable)), program]
        subprocess.run([options.ladon, *search, "--", *job], cwd=folder, check=True, capture_output=True)
        report = subprocess.check_output([options.ladon, "--report", "sweep", "--format", "json"], cwd=folder)
    return float(json.loads(report)["jobs"][0]["metrics"]["value"])


def summary(regrets: list[float]) -> str:
    first, median, third = statistics.quantiles(regrets, n=4)
    return f"{median:.3g} ({first:.3g} to {third:.3g})"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ladon", type=os.path.abspath, default=str(Path(__file__).parent.parent / "build/bin/ladon"))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--multivariate", action="store_true")
    options = parser.parse_args()

    print(f"| function | ladon | Optuna {optuna.__version__} | ladon is lower in |\n|---|---|---|---|")
    is_worse = False
    for function in FUNCTIONS:
        with ProcessPoolExecutor() as pool:
            bests = [
                pool.map(partial(search, function, options=options), range(options.seeds))
                for search in (with_ladon, with_optuna)
            ]
            ours, theirs = ([best - function.minimum for best in each] for each in bests)
        wins = statistics.mean(one < other for one in ours for other in theirs)
        name = f"{function.name}, {len(function.bounds)}-d"
        print(f"| {name} | {summary(ours)} | {summary(theirs)} | {wins:.0%} of pairs |", flush=True)
        is_worse |= statistics.median(ours) > statistics.median(theirs)
    return int(is_worse)


if __name__ == "__main__":
    sys.exit(main())
