"""ladon's pruners beside Optuna's, on recorded learning curves of `-cn train`.

Usage: .deps/reference/bin/python bench/pruning.py [--build FOLDER] [--curves FOLDER] [--seeds 20] [--tuning]

It needs the target bench_replay. The first run records the curves, which takes some minutes. Each side searches with
its own TPE and default settings, one trial at a time. The exit status is 1 if one of ladon's pruners, with a third of
the steps, ends further from the unpruned search's best than the noise, or above Optuna's pruner of the same kind.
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
OPTUNA_PRUNERS = {
    "Asha": optuna.pruners.SuccessiveHalvingPruner,
    "Median": optuna.pruners.MedianPruner,
    "Hyperband": optuna.pruners.HyperbandPruner,
}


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
            {"_target_": "ladon.search.Search", "n_trials": 1000, "sampler": {"_target_": "ladon.search.Tpe", "seed": i}}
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


def with_optuna(problem: Problem, table: Table, seed: int, pruner: optuna.pruners.BasePruner, budget: float) -> Search:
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
    study = optuna.create_study(study_name=str(seed), sampler=optuna.samplers.TPESampler(seed=seed), pruner=pruner)
    while sum(trial.steps for trial in search) < budget:
        study.optimize(objective, n_trials=1)
    return search


def compare(problem: Problem, options: argparse.Namespace) -> bool:
    """Prints the problem's table, and returns whether ladon's pruners have met their marks."""
    table = table_of(str(options.build / "bin/ladon"), problem, options.curves)
    whole = TRIALS * problem.steps
    third = whole / 3
    lowest = min(run.result() for run in table.runs)
    print(f"\n{problem.name}: {len(table.runs)} settings, the best at {lowest:.4g}; noise {table.noise:.2g}\n")
    print("| search | steps | trials | best, mean | its standard error |\n|---|---|---|---|---|")

    def show(name: str, searches: list[Search], budget: float) -> float:
        bests = [best_within(search, budget) for search in searches]
        trials = statistics.mean(len(search) for search in searches)
        error = statistics.stdev(bests) / math.sqrt(len(bests))
        print(f"| {name} | {budget:,.0f} | {trials:.0f} | {statistics.mean(bests):.4g} | {error:.2g} |", flush=True)
        return statistics.mean(bests)

    def ours(name: str, pruner: object, budget: float) -> float:
        return show(f"ladon, {name}", with_ladon(options.build, problem, table, options.seeds, pruner, budget), budget)

    def theirs(name: str) -> float:
        searches = [with_optuna(problem, table, seed, OPTUNA_PRUNERS[name](), third) for seed in range(options.seeds)]
        return show(f"Optuna {optuna.__version__}, `{OPTUNA_PRUNERS[name].__name__}`", searches, third)

    unpruned = ours("no pruner", None, whole)
    ours("no pruner", None, third)
    has_met = True
    for name in ("Asha", "Median"):
        best = ours(f"`{name.lower()}`", {"_target_": f"ladon.search.{name}"}, third)
        has_met &= best <= min(unpruned + table.noise, theirs(name))
    theirs("Hyperband")
    return has_met


def main() -> int:
    root = Path(__file__).parent.parent
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=lambda name: Path(name).absolute(), default=root / "build")
    parser.add_argument("--curves", type=Path, default=root / "build/curves")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--tuning", action="store_true", help="use the problems on which the defaults were chosen")
    options = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    verdicts = [compare(problem, options) for problem in (TUNING if options.tuning else REPORTED)]
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
