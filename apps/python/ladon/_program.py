"""The `ladon` program that comes with this package.

It always runs as a process of its own. Its libraries may need a newer C++ runtime than the one that Python, or a module
such as torch, has loaded.
"""

from __future__ import annotations

import os
import signal
import sys

TYPE_CHECKING = False  # Importing typing would add milliseconds to every job.
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import NoReturn

PREFIX = os.path.join(os.path.dirname(os.path.abspath(__file__)), "_prefix")
PROGRAM = os.path.join(PREFIX, "bin", "ladon")


def run(arguments: Sequence[str], name: str = PROGRAM) -> NoReturn:
    """Replaces this process by the program, which gets `name` as the first word of its command line."""
    for stream in (sys.stdout, sys.stderr):
        if stream is not None:
            stream.flush()
    # Python ignores these, and the program and its jobs would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(PROGRAM, [name, *arguments])


def main() -> NoReturn:
    """The command `ladon`. It leaves a script to `python -m ladon`."""
    words = sys.argv[1:]
    if words and words[0].endswith(".py") and "=" not in words[0]:
        os.execv(sys.executable, [sys.executable, "-m", "ladon", *words])
    run(words)
