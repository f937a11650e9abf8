"""Time and memory of `ladon --cfg job --resolve` on input past each limit.

Usage: python3 bench/limits.py [LADON]    (default: build/bin/ladon)
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

Files = dict[str, str]
REPEATS = 3


def doubling(first: str, line: str) -> Files:
    return {"c.yaml": first + "".join(line.replace("NEW", f"a{i + 1}").replace("OLD", f"a{i}") for i in range(60))}


PAST_A_LIMIT: dict[str, Callable[[], Files]] = {
    "aliases": lambda: doubling("a0: &a0 [x]\n", "NEW: &NEW [*OLD, *OLD]\n"),
    "interpolated text": lambda: doubling("a0: x\n", "NEW: ${OLD}${OLD}\n"),
    "interpolated lists": lambda: doubling("a0: [x]\n", "NEW: ['${OLD}', '${OLD}']\n"),
    "chain of references": lambda: {"c.yaml": "".join(f"k{i}: ${{k{i + 1}}}\n" for i in range(5000))},
    "eval": lambda: {"c.yaml": "k: ${eval:'[[0] * 9999] * 9999'}"},
    "nesting, YAML flow": lambda: {"c.yaml": "k: " + "[" * 99_999},
    "nesting, YAML block": lambda: {"c.yaml": "- " * 1_000_000},
    "nesting, JSON": lambda: {"c.json": "[" * 1_000_000},
    "nesting, XML": lambda: {"c.xml": "<a>" * 1_000_000},
    "depth of defaults": lambda: (
        {"c.yaml": "defaults: [f0]"} | {f"f{i}.yaml": f"defaults: [f{i + 1}]" for i in range(200)}
    ),
    "number of defaults": lambda: (
        {"c.yaml": "defaults: [f0]", "f40.yaml": ""}
        | {f"f{i}.yaml": f"defaults: [f{i + 1}, f{i + 1}]" for i in range(40)}
    ),
    "file size": lambda: {"c.yaml": "#" * (65 << 20)},
}


def write_tree(folder: Path, make: Callable[[], Files]) -> None:
    """In a child, because Linux counts the peak memory of this process towards every program that it starts."""
    if (child := os.fork()) == 0:
        for name, text in make().items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)
        os._exit(0)
    os.waitpid(child, 0)


def measure(ladon: str, label: str, make: Callable[[], Files]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_tree(Path(folder), make)
        runs = []
        for _ in range(REPEATS):
            start = time.perf_counter()
            command = [ladon, "-cp", folder, "-cn", "c", "--cfg", "job", "--resolve"]
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            _, result, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(result)
            if process.returncode != 2:
                sys.exit(f"{label}: expected the exit status 2, found {process.returncode}")
            runs.append((time.perf_counter() - start, usage.ru_maxrss / 1000))
    seconds, megabytes = min(runs)
    print(f"{label:32} {seconds:7.3f} s {megabytes:6.0f} MB", flush=True)


def main() -> None:
    ladon = sys.argv[1] if len(sys.argv) > 1 else "build/bin/ladon"
    for label, make in PAST_A_LIMIT.items():
        measure(ladon, f"refused: {label}", make)


if __name__ == "__main__":
    main()
