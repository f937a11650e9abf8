"""Reads each document of yaml-test-suite with Hydra, whose parser is PyYAML, and with ladon, and lists the differences.

SUITE is a checkout of the branch `data` of github.com/yaml/yaml-test-suite. Run this with a Python that has Hydra:

    python tests/core/config/yaml_test_suite.py SUITE build/bin/ladon

Each document is read as an option of a group. These are the counts for the 402 documents of release 2022-01-17:

                                              valid YAML 1.2   invalid
    both read it, and get the same config                194         9
    both refuse it                                        87        85
    only ladon reads it                                   27         0
    only Hydra reads it, or the configs differ             0         0

Of the 27, two end with a second, empty document, and the rest have a tab where PyYAML wants a space.
"""

import argparse
import collections
import shutil
import subprocess
import tempfile
from pathlib import Path

import hydra
from omegaconf import OmegaConf


def read_with_hydra(tree: Path) -> str | None:
    """The composed config as YAML, or None if it is refused."""
    with hydra.initialize_config_dir(str(tree), version_base=None):
        try:
            return OmegaConf.to_yaml(hydra.compose("config"))
        except Exception:
            return None


def read_with_ladon(tree: Path, ladon: Path) -> str | None:
    done = subprocess.run([ladon, "-cp", tree, "-cn", "config", "--cfg", "job"], capture_output=True, check=False)
    if done.returncode not in (0, 2):
        raise RuntimeError(f"ladon ended with status {done.returncode}: {done.stderr.decode()}")
    return done.stdout.decode() if done.returncode == 0 else None


def verdict(expected: str | None, found: str | None) -> str:
    if expected == found:
        return "both refuse" if expected is None else "read alike"
    if expected is None:
        return "only ladon reads"
    return "only Hydra reads" if found is None else "read differently"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("ladon", type=Path)
    args = parser.parse_args()
    cases = collections.defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        # The document is a group's option, since a primary config cannot be a list.
        tree = Path(folder)
        (tree / "document").mkdir()
        (tree / "config.yaml").write_text("defaults: [document: case]\n")
        for document in sorted(args.suite.glob("[0-9A-Z]*/**/in.yaml")):
            shutil.copyfile(document, tree / "document/case.yaml")
            kind = "invalid" if document.with_name("error").exists() else "valid"
            outcome = verdict(read_with_hydra(tree), read_with_ladon(tree, args.ladon))
            cases[kind, outcome].append(str(document.parent.relative_to(args.suite)))
    for (kind, outcome), names in sorted(cases.items()):
        listed = "" if outcome in ("read alike", "both refuse") else ": " + " ".join(names)
        print(f"{kind}, {outcome}, {len(names)}{listed}")


if __name__ == "__main__":
    main()
