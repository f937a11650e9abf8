"""What the parts of compare.py share: running and timing programs, and a row of the table."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BIN = ROOT / "build/bin"
LADON = BIN / "ladon"
Command = Sequence[str | Path]


@dataclass(frozen=True)
class Setting:
    folder: Path  # Empty, and the working folder of every program.
    trees: Path
    rounds: int
    llama_bench: Path | None
    gpu_python: str


def spell(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


@dataclass
class Row:
    """Each pair is the peer's seconds and ladon's, taken one after the other so that both meet the same noise."""

    work: str
    pairs: list[tuple[float, float]] = field(default_factory=list)
    note: str = ""

    def __str__(self) -> str:
        peer, own = (spell(statistics.median(side)) for side in zip(*self.pairs, strict=True))
        ratios = [theirs / ours for theirs, ours in self.pairs]
        low, middle, high = (f"{float(f'{pick(ratios):.3g}'):,g}" for pick in (min, statistics.median, max))
        spread = f"{low} to {high}" if len(ratios) > 1 else "one round"
        return f"| {self.work} | {peer} | {own} | {middle} | {spread} | {self.note} |"


def require(holds: bool, fault: str) -> None:
    if not holds:
        sys.exit(f"error: {fault}")


def peer(script: str, python: str = sys.executable) -> list[str | Path]:
    return [python, "-B", ROOT / "bench/peers" / script]


def run(command: Command, folder: Path) -> tuple[float, str]:
    """Returns the seconds and the standard output."""
    start = time.perf_counter()
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    require(result.returncode == 0, f"{' '.join(map(str, command))} failed:\n{result.stderr}")
    return seconds, result.stdout


def peak_mib(command: Command, folder: Path, requests: str = "") -> tuple[float, str]:
    """With the standard output. GNU time measures, since a program that Python starts inherits Python's peak."""
    report = folder / "peak.txt"
    timed: Command = ["time", "--format=%M", f"--output={report}", *command]
    result = subprocess.run(timed, cwd=folder, input=requests, capture_output=True, text=True)
    require(result.returncode == 0, f"{' '.join(map(str, command))} failed:\n{result.stderr}")
    return int(report.read_text()) / 1024, result.stdout


def seconds_between(log: str, first: str, second: str) -> float:
    """From the first line of ladon's log that has one text to the first that has the other."""
    times = []
    for text in (first, second):
        stamps = re.findall(rf"^\[([^]]*)\].* - {re.escape(text)}", log, re.MULTILINE)
        require(bool(stamps), f"the log has no line with '{text}':\n{log}")
        times.append(datetime.strptime(stamps[0], "%Y-%m-%d %H:%M:%S,%f"))
    return (times[1] - times[0]).total_seconds()


@dataclass(frozen=True)
class Server:
    """A warm program that does its work once for each line that it is sent, as in rounds.h."""

    process: subprocess.Popen[str]

    def send(self, request: str = "") -> None:
        print(request, file=self.process.stdin, flush=True)

    def receive(self) -> tuple[float, str]:
        for line in self.process.stdout or []:
            if line.startswith("round "):
                _, seconds, result = line.rstrip("\n").split(" ", 2)
                return float(seconds), result
        raise EOFError

    def ask(self, request: str = "") -> tuple[float, str]:
        self.send(request)
        return self.receive()


@contextmanager
def serve(command: Command, folder: Path, **variables: str) -> Iterator[Server]:
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(
            command, cwd=folder, env=os.environ | variables, stdin=pipe, stdout=pipe, stderr=errors, text=True
        ) as process,
    ):
        try:
            yield Server(process)
        except (EOFError, BrokenPipeError):
            if process.poll() is None:
                raise  # Another server has ended.
            errors.seek(0)
            sys.exit(f"error: {' '.join(map(str, command))} ended:\n{errors.read()}")
