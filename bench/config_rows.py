"""ladon beside Hydra."""

import json
import shutil
import statistics
from collections.abc import Iterator
from pathlib import Path

from measure import BIN, LADON, Command, Row, Setting, peak_mib, peer, require, run, serve, spell

HYDRA = peer("hydra_peer.py")
PACKAGES = str(BIN.parent / "python")
NAMM_RUN = "run@_global_=namm_bam_i1.yaml"


def tree(setting: Setting, name: str, config: str) -> list[str]:
    require((setting.trees / name).is_dir(), f"there is no tree {setting.trees / name}; see --trees")
    return ["--config-path", str(setting.trees / name), "--config-name", config]


def print_config(setting: Setting) -> Iterator[Row]:
    for name, config, overrides, flags in [
        ("namm", "config", [NAMM_RUN], ["--cfg", "job", "--resolve"]),
        ("verl", "ppo_trainer", [], ["--cfg", "job"]),
    ]:
        words = [*tree(setting, name, config), *overrides, *flags]
        peak, printed = peak_mib([LADON, *words], setting.folder)
        peer_peak, expected = peak_mib([*HYDRA, *words], setting.folder)
        require(printed == expected, f"ladon and Hydra print the {name} tree differently")
        row = Row(f"whole process, `{' '.join(flags)}` on the {name} tree")
        for _ in range(setting.rounds):
            own = statistics.median(run([LADON, *words], setting.folder)[0] for _ in range(21))
            row.pairs.append((run([*HYDRA, *words], setting.folder)[0], own))
        with serve([*HYDRA, "libyaml", setting.trees / name, config, *overrides], setting.folder) as libyaml:
            parsing = statistics.median(libyaml.ask()[0] for _ in range(21))
        row.note = f"{peer_peak:.0f} MiB and {peak:.1f} MiB; libyaml parses these files in {spell(parsing)}"
        yield row


def one_more(command: Command, more: int, folder: Path) -> tuple[float, str]:
    """The seconds for each job beyond the first. In the command, JOBS stands for their number."""
    (one, _), (many, output) = (
        run([str(word).replace("JOBS", str(jobs)) for word in command], folder) for jobs in (1, 1 + more)
    )
    return (many - one) / more, output


def compose(setting: Setting) -> Iterator[Row]:
    words = [*tree(setting, "namm", "config"), NAMM_RUN]
    row = Row("one more job in a 1,000-job `--dry-run`")
    with serve([*HYDRA, "compose", setting.trees / "namm", "config", NAMM_RUN], setting.folder) as hydra:
        printed = run([LADON, *words, "seed=999", "--cfg", "job"], setting.folder)[1]
        require(json.loads(hydra.ask("seed=999")[1]) == printed, "ladon and Hydra compose a job differently")
        for seed in range(setting.rounds):
            own, listing = one_more([LADON, *words, "seed=range(JOBS)", "-m", "--dry-run"], 999, setting.folder)
            require(listing.endswith("seed=999\n"), "the dry run has not listed 1,000 jobs")
            row.pairs.append((hydra.ask(f"seed={seed}")[0], own))
    yield row


def python_compose(setting: Setting) -> Iterator[Row]:
    """ladon keeps what it has parsed until a file changes, so an edit is timed too."""
    require((setting.trees / "namm").is_dir(), f"there is no tree {setting.trees / 'namm'}; see --trees")
    folder = shutil.copytree(setting.trees / "namm", setting.folder / "namm")
    primary = (folder / "config.yaml").read_text()
    rows = {False: Row("`ladon.compose` in Python, to a DictConfig"), True: Row("the same after a file is edited")}
    with (
        serve([*HYDRA, "compose", folder, "config", NAMM_RUN], setting.folder) as hydra,
        serve([*peer("ladon_compose.py"), folder, "config", NAMM_RUN], setting.folder, PYTHONPATH=PACKAGES) as ladon,
    ):
        require(hydra.ask("seed=999")[1] == ladon.ask("seed=999")[1], "ladon and Hydra compose differently")
        for turn in range(setting.rounds):
            for edits, row in rows.items():
                own = []
                for seed in range(21):
                    if edits:
                        (folder / "config.yaml").write_text(f"{primary}\n# {turn} {seed}\n")
                    own.append(ladon.ask(f"seed={seed}")[0])
                row.pairs.append((hydra.ask(f"seed={turn}")[0], statistics.median(own)))
    yield from rows.values()


def empty_job(setting: Setting) -> Iterator[Row]:
    words = [*tree(setting, "namm", "config"), "-m", NAMM_RUN, "seed=range(JOBS)"]
    row = Row("one more empty job in a sweep, with its run folder")
    for turn in range(setting.rounds):
        theirs, _ = one_more([*HYDRA, *words, f"hydra.sweep.dir=hydra-{turn}-JOBS"], 3, setting.folder)
        ours, _ = one_more([LADON, *words, f"hydra.sweep.dir=ladon-{turn}-JOBS", "--", "true"], 100, setting.folder)
        row.pairs.append((theirs, ours))
    stored = {(setting.folder / sweep / "3/.hydra/config.yaml").read_text() for sweep in ("hydra-0-4", "ladon-0-101")}
    require(len(stored) == 1, "ladon and Hydra store a job's config differently")
    yield row


def write_objects(folder: Path, count: int) -> None:
    """A tree of `count` objects, each with up to ten children. JSON is YAML too."""

    def node(number: int) -> dict[str, object]:
        children = [node(child) for child in range(10 * number + 1, min(10 * number + 11, count))]
        return {"_target_": "hydra_peer.Node", "name": f"n{number}", "weight": number, "children": children}

    (folder / "config.yaml").write_text(json.dumps({"root": node(0)}, indent=1))


def instantiate(setting: Setting) -> Iterator[Row]:
    write_objects(setting.folder, 1000)
    row = Row("instantiating 1,000 nested objects")
    with (
        serve([*HYDRA, "instantiate", setting.folder, "config"], setting.folder) as hydra,
        serve([BIN / "bench_instantiate", setting.folder], setting.folder) as ladon,
    ):
        require(hydra.ask()[1] == ladon.ask()[1] == str(sum(range(1000))), "the objects' weights differ")
        for _ in range(setting.rounds):
            row.pairs.append((hydra.ask()[0], statistics.median(ladon.ask()[0] for _ in range(21))))
    yield row
