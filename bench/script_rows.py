"""What a job of `python -m ladon SCRIPT` costs beyond the script run alone."""

import os
import resource
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from measure import BIN, Row, Setting, require

SCRIPT = """
from dataclasses import dataclass
import hydra
from hydra.core.config_store import ConfigStore

@dataclass
class Net:
    width: int = 8

ConfigStore.instance().store("typed", Net, group="net")

@hydra.main("conf", "config", version_base=None)
def main(cfg):
    return cfg.seed

main()
"""
MORE_JOBS = 4


def cpu_seconds(words: list[str], folder: Path, packages: Path) -> float:
    """Of the command and of every descendant that has been waited for, which is all of them."""
    environment = os.environ | {"PYTHONPATH": str(packages), "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = subprocess.run([sys.executable, *words], cwd=folder, env=environment, capture_output=True, text=True)
    require(result.returncode == 0, f"{' '.join(words)} failed:\n{result.stderr}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def script_job(setting: Setting, packages: Path = BIN.parent / "python") -> Iterator[Row]:
    folder = setting.folder
    (folder / "conf/net").mkdir(parents=True)
    (folder / "conf/config.yaml").write_text("defaults: [net: plain, _self_]\nseed: 0\n")
    (folder / "conf/net/plain.yaml").write_text("width: 8\n")
    (folder / "train.py").write_text(SCRIPT)

    def cost(*words: str) -> float:
        return cpu_seconds(list(words), folder, packages)

    cost("-m", "ladon", "train.py")  # Writes the bytecode.
    for net, kind in (("plain", "YAML files"), ("typed", "a dataclass")):
        job = ["train.py", f"net={net}"]
        single = Row(f"a script's job, with {kind}; CPU time")
        swept = Row(f"one more job in its sweep, with {kind}; CPU time")
        for _ in range(setting.rounds):
            alone = cost(*job)
            single.pairs.append((alone, cost("-m", "ladon", *job)))
            few, many = (cost("-m", "ladon", *job, "-m", f"seed=range({count})") for count in (1, 1 + MORE_JOBS))
            swept.pairs.append((alone, (many - few) / MORE_JOBS))
        for row in (single, swept):
            extra = statistics.median(ours - theirs for theirs, ours in row.pairs)
            row.note = f"{extra * 1000:+.0f} ms beside the script alone"
            yield row
