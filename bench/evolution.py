"""ladon's evolution algorithms beside the `cmaes` package: the evaluations that each needs on three standard functions.

Usage: PYTHON bench/evolution.py [--ladon PROGRAM] [--seeds 5]    (PYTHON needs `pip install cmaes`)

Each search starts from 0 in 10 dimensions, with 16 candidates and a step size of 0.5. It ends when the value at its
mean is below 1e-8, or after 20,000 evaluations. The exit status is 1 if ladon's CMA-ES needs over a fifth more of them
than the package's on any function.
"""

# cmaes and NumPy are not installed beside mypy.
# mypy: disable-error-code="import-not-found"

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cmaes
import numpy as np

ROOT = Path(__file__).resolve().parent.parent
DIMENSIONS, POPULATION, SIGMA, TARGET, BUDGET = 10, 16, 0.5, 1e-8, 20000
FUNCTIONS: dict[str, Callable[[Any], float]] = {
    "sphere": lambda x: float(np.sum((x - 1) ** 2)),
    "ellipsoid": lambda x: float(np.logspace(0, 6, DIMENSIONS) @ (x - 1) ** 2),
    "rosenbrock": lambda x: float(np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (x[:-1] - 1) ** 2)),
}

Result = tuple[float, float]  # The evaluations, and the final value.


def run_ladon(program: str, algorithm: str, function: str, seed: int) -> Result:
    settings = {
        "evolution": algorithm,
        "evolution_algorithm.pop_size": POPULATION,
        "evolution_algorithm.init_sigma": SIGMA,
        "problem.function": function,
        "problem.dimensions": DIMENSIONS,
        "problem.target": TARGET,
        "problem.max_evaluations": BUDGET,
        "seed": seed,
    }
    with tempfile.TemporaryDirectory() as folder:
        overrides = [f"{key}={value}" for key, value in settings.items()]
        command = [program, "-cp", str(ROOT / "cfgs"), "-cn", "minimize", f"hydra.run.dir={folder}", *overrides]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        metrics = json.loads((Path(folder) / "metrics.json").read_text())
    return metrics["evaluations"], metrics["value"]


def run_package(algorithm: Any, function: str, seed: int) -> Result:
    search = algorithm(mean=np.zeros(DIMENSIONS), sigma=SIGMA, population_size=POPULATION, seed=seed)
    evaluate = FUNCTIONS[function]
    while search.generation * POPULATION < BUDGET and evaluate(search._mean) >= TARGET:
        candidates = [search.ask() for _ in range(POPULATION)]
        search.tell([(candidate, evaluate(candidate)) for candidate in candidates])
    return search.generation * POPULATION, evaluate(search._mean)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--ladon", default=str(ROOT / "build/bin/ladon"))
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()

    runners: dict[str, Callable[[str, int], Result]] = {
        "cma_es": lambda function, seed: run_ladon(options.ladon, "cma_es", function, seed),
        "cmaes.CMA": lambda function, seed: run_package(cmaes.CMA, function, seed),
        "sep_cma_es": lambda function, seed: run_ladon(options.ladon, "sep_cma_es", function, seed),
        "cmaes.SepCMA": lambda function, seed: run_package(cmaes.SepCMA, function, seed),
        "openai_es": lambda function, seed: run_ladon(options.ladon, "openai_es", function, seed),
    }
    print(f"Medians of {options.seeds} seeds; cmaes {cmaes.__version__}. In brackets: the value where it fell short.\n")
    print("| algorithm | " + " | ".join(FUNCTIONS) + " |\n" + "|---" * (len(FUNCTIONS) + 1) + "|")
    needed: dict[tuple[str, str], float] = {}
    for name, run in runners.items():
        cells = []
        for function in FUNCTIONS:
            evaluations, values = zip(*(run(function, seed) for seed in range(options.seeds)), strict=True)
            needed[name, function], value = statistics.median(evaluations), statistics.median(values)
            cells.append(f"{needed[name, function]:,.0f}" if value < TARGET else f"({value:.2g})")
        print(f"| `{name}` | " + " | ".join(cells) + " |", flush=True)
    return int(any(needed["cma_es", function] > 1.2 * needed["cmaes.CMA", function] for function in FUNCTIONS))


if __name__ == "__main__":
    sys.exit(main())
