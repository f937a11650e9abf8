"""`python -m ladon SCRIPT ARGS...`, `python -m ladon -m MODULE ARGS...`, or the `ladon` program's own command line.

This process becomes the program, which then starts the same command again wherever it needs the script itself.
"""

from __future__ import annotations

import os
import sys

from ladon import _program


def count_script_words(words: list[str]) -> int:
    """How many of the first words name a script. No flag or override of ladon's looks like one."""
    if len(words) > 1 and words[0] == "-m" and all(part.isidentifier() for part in words[1].split(".")):
        return 2
    is_flag_or_override = not words or words[0].startswith(("-", "~")) or "=" in words[0]
    return 1 if not is_flag_or_override or (words and os.path.isfile(words[0])) else 0


def main() -> None:
    words = sys.argv[1:]
    count = count_script_words(words)
    if count == 0:
        _program.run(words)
    if "LADON_SCRIPT_CHANNEL" in os.environ or "LADON_SCRIPT_JOB" in os.environ:
        # The working folder may have a module such as `random.py`, which must not stand in for Python's.
        working_folder = None if getattr(sys.flags, "safe_path", sys.flags.isolated) else sys.path.pop(0)
        from ladon import _script

        _script.run(words[:count], words[count:], working_folder)
    else:
        python = [sys.executable, *sys.orig_argv[1 : len(sys.orig_argv) - len(words)]]
        os.environ["LADON_SCRIPT"] = f"{len(python)} {count}"
        _program.run([*python[1:], *words], name=python[0])


if __name__ == "__main__":
    main()
