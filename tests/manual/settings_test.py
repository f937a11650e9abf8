"""Checks that docs/settings.md lists the program's flags, settings and environment variables, and no others.

Usage: settings_test.py LADON [UNITTEST ARGUMENT...]
"""

import json
import re
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Iterable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs/settings.md"
PROGRAM = Path(sys.argv.pop(1)).resolve()

# The program cannot list the variables that it uses, so they are found in its source: any name that is given to getenv
# or setenv, and any string that starts with a name of ladon's own, the hub's or W&B's.
VARIABLE_IN_SOURCE = re.compile(r'(?:[gs]etenv\("|"(?=(?:LADON|HF|WANDB)_))([A-Z][A-Z0-9_]+)')
# Only ladon's own processes, the shell's completion and the W&B client set these.
INTERNAL_VARIABLE = re.compile(r"LADON_SCRIPT\w*|LADON_JOB_|COMP_LINE|WANDB_SERVICE")


def ladon(*arguments: str) -> str:
    """What the program prints in an empty folder, where no config changes a default."""
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.run([PROGRAM, *arguments], cwd=folder, capture_output=True, text=True, check=True).stdout


def rows(heading: str) -> list[list[str]]:
    """The cells of the table rows that start with code, in one section of the page."""
    section = PAGE.read_text(encoding="utf-8").split(f"\n## {heading}\n")[1].split("\n## ")[0]
    lines = [line for line in section.splitlines() if line.startswith("| `")]
    return [[cell.strip().replace(r"\|", "|") for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines]


def defaults(key: str, value: object) -> Iterator[tuple[str, str]]:
    """Each setting in `value`, with its default as the page writes it."""
    if isinstance(value, dict):
        for name, child in value.items():
            yield from defaults(f"{key}.{name}", child)
    elif key == "ladon.share_dir":
        yield key, "by installation"
    else:
        yield key, f"`{value if isinstance(value, str) else json.dumps(value)}`"


def source(*folders: str) -> str:
    files = [file for folder in folders for file in (ROOT / folder).rglob("*")]
    return "\n".join(file.read_text(encoding="utf-8") for file in files if file.suffix in {".cpp", ".h", ".py", ".sh"})


def listed_variables() -> set[str]:
    return {name for row in rows("Environment variables") for name in re.findall(r"`(\w+)`", row[0])}


class SettingsPage(unittest.TestCase):
    def expect_same(self, on_page: Iterable[str], in_program: Iterable[str]) -> None:
        listed, known = set(on_page), set(in_program)
        faults = [f"{PAGE.name} lacks {each}" for each in sorted(known - listed)]
        faults += [f"{PAGE.name} lists {each}, which the program lacks" for each in sorted(listed - known)]
        if faults:
            self.fail("\n".join(faults))

    def test_lists_the_flags_of_help_with_their_short_names_and_values(self) -> None:
        lines = ladon("--help").split("== Flags ==")[1].split("\n== ")[0].splitlines()
        usages = [line.split("  ")[0].strip() for line in lines if line.startswith("-")]
        self.expect_same([row[0].strip("`") for row in rows("Flags")], usages)

    def test_lists_the_settings_with_their_defaults(self) -> None:
        config = json.loads(ladon("--cfg", "ladon", "--format", "json"))["ladon"]
        self.expect_same(
            [f"{row[0].strip('`')} = {row[1]}" for row in rows("Settings") if row[0].startswith("`ladon.")],
            [f"{key} = {default}" for key, default in defaults("ladon", config)],
        )

    def test_lists_the_variables_of_the_source(self) -> None:
        text = source("apps", "core", "plugins", "registry")
        used = {name for name in VARIABLE_IN_SOURCE.findall(text) if not INTERNAL_VARIABLE.fullmatch(name)}
        # The pattern misses a name that reaches getenv indirectly, so a listed name only has to occur in the source.
        words = set(re.findall(r"\w+", text + source("scripts")))
        self.expect_same(listed_variables(), used | (listed_variables() & words))


unittest.main()
