"""ladon's pruners beside Optuna's, on recorded learning curves of `-cn train`.

Usage: .deps/reference/bin/python bench/pruning.py [--build FOLDER] [--curves FOLDER] [--seeds 20] [--tuning]

It needs the target bench_replay. The first run records the curves, which takes some minutes. Each side searches with
its own TPE, one trial at a time. The exit status is 1 if one of ladon's pruners ends above Optuna's of the same kind,
each with its defaults.
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import optuna  # type: ignore[import-not-found]
from training_curves import REPORTED, TUNING, Problem, Table, table_of

TRIALS = 60  # Of the unpruned search.


@dataclass(frozen=True)
class Trial:
    steps: float
    result: float  # Infinite unless the trial has run to its end.


Search = list[Trial]


def best_within(search: Search, budget: float) -> float:
    best = math.inf
    for trial in search:
        budget -= trial.steps
        if budget >= 0:
            best = min(best, trial.result)
    return best


def with_ladon(build: Path, problem: Problem, table: Table, seeds: int, pruner: object, budget: float) -> list[Search]:
    task = {
        "budget": budget,
        "parameters": [
            {"count": len(values), "choices": problem.choices.get(key, [])} for key, values in problem.values().items()
        ],
        "runs": [{"rows": run.rows, "is_done": run.is_done} for run in table.runs],
        "pruner": pruner,
        "sweepers": [
            {
                "_target_": "ladon.search.Search",
                "n_trials": 1000,
                "sampler": {"_target_": "ladon.search.Tpe", "seed": i},
            }
            for i in range(seeds)
        ],
    }
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(task, file)
        file.flush()
        lines = subprocess.check_output([build / "bin/bench_replay", build / "lib/ladon/plugins", file.name], text=True)
    searches: list[Search] = [[] for _ in range(seeds)]
    for seed, row, steps, is_done in (map(int, line.split()) for line in lines.splitlines()):
        searches[seed].append(Trial(steps, table.runs[row].result() if is_done else math.inf))
    return searches


def with_optuna(problem: Problem, table: Table, seed: int, pruner: str, budget: float) -> Search:
    search: Search = []

    def objective(trial: optuna.Trial) -> float:
        row = 0
        for key, values in problem.values().items():
            if key in problem.choices:
                index = values.index(trial.suggest_categorical(key, values))
            else:
                index = trial.suggest_int(key, 0, len(values) - 1)
            row = row * len(values) + index
        run = table.runs[row]
        best = math.inf
        for step, loss in run.rows:
            best = min(best, loss)
            trial.report(best, step)
            if step < problem.steps and trial.should_prune():
                search.append(Trial(step, math.inf))
                raise optuna.TrialPruned
        search.append(Trial(run.rows[-1][0] if run.rows else 0, run.result()))
        return run.result()

    # Hyperband deals out its brackets by the study's name.
    sampler = optuna.samplers.TPESampler(seed=seed)
    study = optuna.create_study(study_name=str(seed), sampler=sampler, pruner=optuna_pruners(problem)[pruner])
    while sum(trial.steps for trial in search) < budget:
        study.optimize(objective, n_trials=1)
    return search


def optuna_pruners(problem: Problem) -> dict[str, optuna.pruners.BasePruner]:
    warmup = problem.steps // 10
    return {
        "successive halving": optuna.pruners.SuccessiveHalvingPruner(),
        "successive halving, ladon's settings": optuna.pruners.SuccessiveHalvingPruner(warmup, reduction_factor=3),
        "median": optuna.pruners.MedianPruner(),
        "median, ladon's settings": optuna.pruners.MedianPruner(n_startup_trials=2, n_warmup_steps=warmup),
        "Hyperband": optuna.pruners.HyperbandPruner(),
    }


def show(name: str, searches: list[Search], budget: float) -> float:
    """Prints a row of the table, and returns the mean of the searches' best results."""
    bests = [best_within(search, budget) for search in searches]
    trials = statistics.mean(len(search) for search in searches)
    error = statistics.stdev(bests) / math.sqrt(len(bests))
    print(f"| {name} | {budget:,.0f} | {trials:.0f} | {statistics.mean(bests):.4f} ± {error:.4f} |", flush=True)
    return statistics.mean(bests)


def compare(problem: Problem, options: argparse.Namespace) -> bool:
    """Prints the problem's table, and returns whether ladon's pruners are no worse than Optuna's with its defaults."""
    table = table_of(str(options.build / "bin/ladon"), problem, options.curves)
    whole = TRIALS * problem.steps
    third = whole / 3
    print(f"\n{problem.name}: {len(table.runs)} settings; the noise is {table.noise:.4f}\n")
    print("| search | steps | trials | best |\n|---|---|---|---|")

    def run(name: str, pruner: object, budget: float) -> float:
        return show(f"ladon, {name}", with_ladon(options.build, problem, table, options.seeds, pruner, budget), budget)

    unpruned = run("no pruner", None, whole)
    run("no pruner", None, third)
    ours = {name: run(name, {"_target_": f"ladon.search.{name.title()}"}, third) for name in ("asha", "median")}
    theirs = {}
    for name in optuna_pruners(problem):
        searches = [with_optuna(problem, table, seed, name, third) for seed in range(options.seeds)]
        theirs[name] = show(f"Optuna {optuna.__version__}, {name}", searches, third)
    print()
    for name, best in ours.items():
        print(f"{name} ends {(best - unpruned) / table.noise:.2f} times the noise above the unpruned search")
    return ours["asha"] <= theirs["successive halving"] and ours["median"] <= theirs["median"]


def main() -> int:
    root = Path(__file__).parent.parent
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=lambda name: Path(name).absolute(), default=root / "build")
    parser.add_argument("--curves", type=Path, default=root / "build/curves")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--tuning", action="store_true", help="use the problems on which the warm-up was chosen")
    options = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    verdicts = [compare(problem, options) for problem in (TUNING if options.tuning else REPORTED)]
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
