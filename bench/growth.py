"""ladon beside itself: here the peer is ten times the work, so growth in proportion is a ratio of 10."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from config_rows import write_objects
from limits import Files, write_tree
from measure import BIN, LADON, Command, Row, Setting, peak_mib

# From an empty folder and a size to the seconds and the peak in MiB.
Trial = Callable[[Path, int], tuple[float, float]]


def keys(count: int) -> Files:
    return {"c.yaml": "".join(f"k{i}: {i}\n" for i in range(count))}


def references(count: int) -> Files:
    return {"c.yaml": "n: 1\n" + "".join(f"k{i}: ${{n}}\n" for i in range(count))}


def groups(count: int) -> Files:
    options = {f"g{i}/a.yaml": "k: 1\n" for i in range(count)}
    return options | {"c.yaml": "defaults:\n" + "".join(f"- g{i}: a\n" for i in range(count))}


def files(count: int) -> Files:
    included = {f"f{i}.yaml": f"k{i}: 1\n" for i in range(count)}
    return included | {"c.yaml": "defaults:\n" + "".join(f"- f{i}\n" for i in range(count))}


def whole_process(command: Command, folder: Path) -> tuple[float, float]:
    start = time.perf_counter()
    peak, _ = peak_mib(command, folder)
    return time.perf_counter() - start, peak


def one_round(command: Command, folder: Path, request: str) -> tuple[float, float]:
    peak, output = peak_mib(command, folder, request + "\n")
    return float(output.partition("round ")[2].split()[0]), peak


def print_tree(make: Callable[[int], Files], folder: Path, size: int) -> tuple[float, float]:
    write_tree(folder, partial(make, size))
    return whole_process([LADON, "-cp", ".", "-cn", "c", "--cfg", "job", "--resolve"], folder)


def sweep(ending: list[str], folder: Path, size: int) -> tuple[float, float]:
    return whole_process([LADON, "-cn", "train", "-m", f"seed=range({size})", *ending], folder)


def objects(folder: Path, size: int) -> tuple[float, float]:
    write_objects(folder, size)
    return one_round([BIN / "bench_instantiate", "."], folder, "")


def prompt(policy: str, folder: Path, size: int) -> tuple[float, float]:
    command: Command = [BIN / "bench_generate", "ladon.app=null", "ladon.nprocs=1", f"policy={policy}"]
    return one_round(command, folder, " ".join(["1", *(str(2 + i * i % 400) for i in range(size))]))


TRIALS: list[tuple[str, int, Trial]] = [
    ("keys", 20_000, partial(print_tree, keys)),
    ("references", 20_000, partial(print_tree, references)),
    ("files in a defaults list", 500, partial(print_tree, files)),
    ("groups", 500, partial(print_tree, groups)),
    ("jobs in a `--dry-run`", 1000, partial(sweep, ["--dry-run"])),
    ("empty jobs", 50, partial(sweep, ["--", "true"])),
    ("objects", 2000, objects),
    ("tokens in the demo's model, under BAM with 32 slots", 3000, partial(prompt, "bam")),
    ("tokens in it with the full cache", 3000, partial(prompt, "full")),
]


def growth(setting: Setting) -> Iterator[Row]:
    for number, (things, size, trial) in enumerate(TRIALS):
        row = Row(f"{10 * size:,} and {size:,} {things}")
        for turn in range(min(setting.rounds, 3)):
            results = []
            for count in (10 * size, size):
                folder = setting.folder / f"{number}-{turn}-{count}"
                folder.mkdir()
                results.append(trial(folder, count))
            (large, large_peak), (small, small_peak) = results
            row.pairs.append((large, small))
            row.note = f"{large_peak:.0f} MiB and {small_peak:.0f} MiB"
        yield row
