"""Runs a page of the manual as its reader would, in one shell.

Usage: run_page.py PAGE [SKIPPED COMMAND...]

A block whose first line is a comment with a file's name is written to that file. Each line of an `sh` block must
succeed. So must a `$` line of a `console` block, unless its output shows an error, and then it must fail. The lines
below it must be among what it prints, in that order; `...` stands for any text.
"""

import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Step:
    command: str
    shown: list[str] = field(default_factory=list)


def read_steps(page):
    steps = []
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```$", page, re.MULTILINE | re.DOTALL):
        lines = text.replace("\\\n", "").splitlines()
        if language == "sh":
            steps += [Step(line) for line in lines if line]
        elif language == "console":
            for line in lines:
                if line.startswith("$ "):
                    steps.append(Step(line[2:]))
                else:
                    steps[-1].shown.append(line)
        elif name := re.fullmatch(r"(?:#|//) (\S+\.\w+)", lines[0]):
            steps.append(Step(f"printf %s {shlex.quote(text)} >{name[1]}"))
    return steps


def find_fault(step, status, output):
    if (status != 0) != any(line.startswith("error:") for line in step.shown):
        return f"it exited with {status}"
    printed = iter(output.splitlines())
    for line in step.shown:
        pattern = ".*".join(map(re.escape, line.split("...")))
        if not any(re.fullmatch(pattern, each) for each in printed):
            return f"it did not print: {line}"
    return None


def main(page, *skipped):
    steps = [step for step in read_steps(Path(page).read_text()) if step.command.split("#")[0].strip() not in skipped]
    with tempfile.TemporaryDirectory() as folder:
        script = "".join(
            f"{{ {step.command}\n}} >{folder}/{i} 2>&1; echo $? >{folder}/{i}.status\n" for i, step in enumerate(steps)
        )
        subprocess.run(["bash", "-c", script], stdin=subprocess.DEVNULL, check=True)
        for i, step in enumerate(steps):
            output = Path(folder, str(i)).read_text()
            if fault := find_fault(step, int(Path(folder, f"{i}.status").read_text()), output):
                sys.exit(f"{output}\n{page}: {step.command}\n  {fault}")
    if not steps:
        sys.exit(f"{page} has no commands")
    print(f"{page}: {len(steps)} steps work as shown")


main(*sys.argv[1:])
