"""The peers' half of ../rounds.h."""

import sys
import time
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")


def serve_rounds(work: Callable[[str], Result], describe: Callable[[Result], object]) -> None:
    """Only `work` is timed."""
    for request in sys.stdin:
        start = time.perf_counter()
        result = work(request.strip())
        report(time.perf_counter() - start, describe(result))


def report(seconds: float, result: object) -> None:
    print("round", seconds, result, flush=True)
