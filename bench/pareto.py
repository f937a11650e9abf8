"""ladon's samplers beside Optuna's on problems with several objectives: the volume that their trials dominate.

Usage: .deps/reference/bin/python bench/pareto.py [--ladon PROGRAM] [--seeds 10] [--trials 100]

Both run one trial at a time, and NSGA-II has a population of 20. ladon is run as a user runs it, with awk as the job.
A volume is given as a share of the box between the origin and the problem's reference point; higher is better.
"""

import argparse
import csv
import math
import os
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import optuna  # type: ignore[import-not-found]

POPULATION = 20
Losses = tuple[float, ...]


@dataclass(frozen=True)
class Problem:
    name: str
    bounds: list[tuple[float, float]]
    formulas: list[str]  # Of x0, x1...; both Python and awk read them.
    reference: Losses


HEIGHT = "(1 + 9 * (x1 + x2 + x3 + x4) / 4)"
RADIUS = "(1 + (x2 - 0.5)^2 + (x3 - 0.5)^2 + (x4 - 0.5)^2 + (x5 - 0.5)^2)"
PROBLEMS = [
    Problem("Binh and Korn", [(0, 5), (0, 3)], ["4 * x0^2 + 4 * x1^2", "(x0 - 5)^2 + (x1 - 5)^2"], (140, 50)),
    Problem("ZDT1", [(0, 1)] * 5, ["x0", f"{HEIGHT} - sqrt(x0 * {HEIGHT})"], (1, 4)),
    Problem("ZDT2", [(0, 1)] * 5, ["x0", f"{HEIGHT} - x0^2 / {HEIGHT}"], (1, 4)),
    Problem(
        "DTLZ2",
        [(0, 1)] * 6,
        [
            f"{RADIUS} * cos(x0 * pi / 2) * cos(x1 * pi / 2)",
            f"{RADIUS} * cos(x0 * pi / 2) * sin(x1 * pi / 2)",
            f"{RADIUS} * sin(x0 * pi / 2)",
        ],
        (1.2, 1.2, 1.2),
    ),
]


def volume(points: list[Losses], reference: Losses) -> float:
    """What the points dominate below the reference point, in slices along the first objective."""
    inside = sorted(point for point in points if all(a < b for a, b in zip(point, reference, strict=True)))
    if not inside:
        return 0
    if len(reference) == 1:
        return reference[0] - inside[0][0]
    ends = [point[0] for point in inside[1:]] + [reference[0]]
    return sum(
        (end - inside[i][0]) * volume([point[1:] for point in inside[: i + 1]], reference[1:])
        for i, end in enumerate(ends)
    )


def with_optuna(problem: Problem, sampler: str, seed: int, options: argparse.Namespace) -> list[Losses]:
    formulas = [compile(formula.replace("^", "**"), problem.name, "eval") for formula in problem.formulas]

    def objectives(trial: optuna.Trial) -> list[float]:
        point = {f"x{i}": trial.suggest_float(f"x{i}", low, high) for i, (low, high) in enumerate(problem.bounds)}
        return [float(eval(formula, dict(vars(math)), point)) for formula in formulas]

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    samplers = {
        "motpe": optuna.samplers.TPESampler(seed=seed),
        "nsgaii": optuna.samplers.NSGAIISampler(seed=seed, population_size=POPULATION),
    }
    study = optuna.create_study(directions=["minimize"] * len(formulas), sampler=samplers[sampler])
    study.optimize(objectives, n_trials=options.trials)
    return [tuple(trial.values) for trial in study.trials]


def with_ladon(problem: Problem, sampler: str, seed: int, options: argparse.Namespace) -> list[Losses]:
    names = [f"objective_{i}" for i in range(len(problem.formulas))]
    template = ", ".join(f'\\"{name}\\": %.17g' for name in names)
    program = f'BEGIN {{ printf("{{{template}}}", {", ".join(problem.formulas)}) > (folder "/metrics.json") }}'
    variables = [f"x{i}=${{x{i}}}" for i in range(len(problem.bounds))]
    variables += [f"pi={math.pi}", "folder=${hydra:runtime.output_dir}"]
    with tempfile.TemporaryDirectory() as folder:
        search = [
            *("--config-path", folder, "--multirun", "hydra.sweep.dir=sweep", "hydra/sweeper=optuna"),
            *(f"hydra.sweeper.n_trials={options.trials}", "hydra.sweeper.n_jobs=1"),
            *(f"hydra/sweeper/sampler={sampler}", f"hydra.sweeper.sampler.seed={seed}"),
            *([f"hydra.sweeper.sampler.population_size={POPULATION}"] if sampler == "nsgaii" else []),
            f"hydra.sweeper.direction=[{','.join(['minimize'] * len(names))}]",
            *(f"+x{i}=interval({low},{high})" for i, (low, high) in enumerate(problem.bounds)),
        ]
        job = ["awk", *(word for variable in variables for word in ("-v", variable)), program]
        subprocess.run([options.ladon, *search, "--", *job], cwd=folder, check=True, capture_output=True)
        with (Path(folder) / "sweep/results.csv").open() as results:
            return [tuple(float(row[name]) for name in names) for row in csv.DictReader(results)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ladon", type=os.path.abspath, default=str(Path(__file__).parent.parent / "build/bin/ladon"))
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--trials", type=int, default=100)
    options = parser.parse_args()

    print(f"| problem | `motpe` | Optuna {optuna.__version__}'s TPE | `nsgaii` | Optuna's NSGA-II |")
    print("|---|---|---|---|---|")
    for problem in PROBLEMS:
        cells = [f"{problem.name}, {len(problem.bounds)}-d, {len(problem.formulas)} objectives"]
        for sampler in ("motpe", "nsgaii"):
            for search in (with_ladon, with_optuna):
                runs = [search(problem, sampler, seed, options) for seed in range(options.seeds)]
                median = statistics.median(volume(run, problem.reference) for run in runs)
                cells.append(f"{median / math.prod(problem.reference):.3f}")
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
