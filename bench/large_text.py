"""Heap and time of a training run on a large generated file, on two ranks.

Usage: python3 bench/large_text.py [--ladon PROGRAM] [--megabytes N] [--tokenizer NAME] [KIND...]

The file and its tokens lie in the temporary folder (TMPDIR), and need about four times the file's size.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# For each kind: the option of `data`, and what precedes, separates and follows the paragraphs.
KINDS = {
    "lines": ("text", "", "\n", "\n"),
    "one-line": ("text", "", " ", ""),
    "records": ("jsonl", "", "\n", "\n"),
    "one-line-array": ("jsonl", "[", ", ", "]"),
}


def paragraphs() -> Iterator[str]:
    """Random words of the documentation. A number makes each paragraph another text."""
    words = " ".join(page.read_text() for page in sorted(ROOT.glob("docs/*.md"))).split()
    choose = random.Random(0)
    pool = [" ".join(choose.choices(words, k=80)) for _ in range(5000)]
    for number in range(sys.maxsize):
        yield f"{number} {choose.choice(pool)}"


def write(file: Path, kind: str, size: int) -> None:
    data, separator, between, end = KINDS[kind]
    with file.open("wb") as out:
        for paragraph in paragraphs():
            size -= out.write(
                (separator + (json.dumps({"text": paragraph}) if data == "jsonl" else paragraph)).encode()
            )
            separator = between
            if size <= 0:
                break
        out.write(end.encode())


def largest_heap(pid: int) -> int:
    """RssAnon in KiB, of this process or of the descendant that has the most."""
    try:
        status = Path(f"/proc/{pid}/status").read_text().split()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return max([int(status[status.index("RssAnon:") + 1])] + [largest_heap(int(child)) for child in children])
    except (OSError, ValueError):  # It has ended.
        return 0


def measure(command: list[str], folder: Path) -> str:
    start = time.perf_counter()
    peak = 0
    with (folder / "log").open("w") as log, subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process:
        while process.poll() is None:
            peak = max(peak, largest_heap(process.pid))
            time.sleep(0.02)
    if process.returncode != 0:
        sys.exit((folder / "log").read_text())
    return f"{peak // 1024} MiB, {time.perf_counter() - start:.0f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--ladon", type=Path, default=ROOT / "build/bin/ladon")
    parser.add_argument("--megabytes", type=int, default=2000)
    parser.add_argument("--tokenizer", help="a folder, or a model on the hub; by default the tiny Llama's")
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=f"{', '.join(KINDS)}; by default all")
    options = parser.parse_args()
    if unknown := set(options.kinds) - set(KINDS):
        parser.error(f"unknown kinds: {', '.join(sorted(unknown))}")

    print("| file | first run: heap of a rank, time | with the cache |\n|---|---|---|")
    for kind in options.kinds or KINDS:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write(folder / "input", kind, options.megabytes * 1_000_000)
            command = [str(options.ladon.resolve()), "-cn", "train", "network=llama", f"data={KINDS[kind][0]}"]
            command += ["data.train=input", "max_steps=5", "batch_size=2", "eval_examples=2", "ladon.nprocs=2"]
            command += [f"data.tokenizer.name={options.tokenizer}"] if options.tokenizer else []
            runs = [measure([*command, f"hydra.run.dir={run}"], folder) for run in ("first", "second")]
            print(f"| {kind} | {' | '.join(runs)} |", flush=True)


if __name__ == "__main__":
    main()
