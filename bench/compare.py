"""Runs ladon and its peers in turn on the same work, checks that their results agree, and prints a Markdown table.

scripts/bench installs the peers and calls this.
"""

import argparse
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import config_rows
import growth
import model_rows
import script_rows
import training_rows
from measure import ROOT, Row, Setting

PARTS: dict[str, Callable[[Setting], Iterator[Row]]] = {
    "print": config_rows.print_config,
    "compose": config_rows.compose,
    "python": config_rows.python_compose,
    "job": config_rows.empty_job,
    "script": script_rows.script_job,
    "instantiate": config_rows.instantiate,
    "ddp": training_rows.ddp_step,
    "generate": model_rows.generate,
    "llama.cpp": model_rows.llama_cpp,
    "demo-generation": model_rows.demo_generation,
    "generation": model_rows.generation,
    "ranks": model_rows.ranks,
    "gpu": model_rows.gpu,
    "growth": growth.growth,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; default: all")
    parser.add_argument("--rounds", type=int, default=5, help="turns that each side takes")
    parser.add_argument(
        "--trees", type=Path, default=ROOT.parent / "shared/conformance/trees", help="holds the trees namm and verl"
    )
    parser.add_argument("--llama-bench", type=Path, metavar="PROGRAM", help="of your own build of llama.cpp")
    parser.add_argument(
        "--gpu-python", default="python3", metavar="PROGRAM", help="a Python with transformers and PyTorch for CUDA"
    )
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    llama_bench = options.llama_bench and options.llama_bench.resolve()
    if llama_bench and not (llama_bench.is_file() and os.access(llama_bench, os.X_OK)):
        parser.error(f"--llama-bench: {llama_bench} is not a program")

    cpu = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{len(os.sched_getaffinity(0))} cores of {cpu[0] if cpu else 'an unknown CPU'}\n")
    print("| work | peer | ladon | peer / ladon | range | |\n|---|---|---|---|---|---|", flush=True)
    for name in options.parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            setting = Setting(Path(folder), options.trees.resolve(), options.rounds, llama_bench, options.gpu_python)
            for row in PARTS[name](setting):
                print(row, flush=True)


if __name__ == "__main__":
    main()
