"""Sweeps and searches of a script, none of whose plugins are installed."""

import shutil
import unittest

from script_support import LADON, ScriptTest
from support import LADON as PROGRAM

STORE = """
from dataclasses import dataclass

@dataclass
class Net:
    width: int = {width}

ConfigStore.instance().store("small", Net, group="net")
"""


class Sweeps(ScriptTest):
    def test_jobs_know_their_place_and_the_sweep_its_callbacks(self):
        before = """
            import uuid
            from hydra.experimental.callback import Callback
            OmegaConf.register_new_resolver("id", lambda: uuid.uuid4().hex, use_cache=True)
            OmegaConf.register_new_resolver("upper", str.upper)
            class Noting(Callback):
                def on_multirun_start(self, config, **_): note("start")
                def on_job_end(self, config, job_return, **_): note(f"job {job_return.return_value}")
                def on_multirun_end(self, config, **_): note("end")
        """
        body = """
            job = HydraConfig.get()
            save([cfg.id, job.job.num, job.job.name, job.mode.name, list(job.overrides.task), job.sweep.subdir])
            return cfg.x
        """
        self.script(body, before)
        self.write(
            "conf/config.yaml",
            """
            x: 0
            name: a
            id: ${id:}
            hydra:
              sweep: {dir: 'sweep/${id:}', subdir: '${upper:${name}}-${hydra.job.num}'}
              callbacks: {noting: {_target_: __main__.Noting}}
            """,
        )
        self.ladon("train.py", "-m", "pair=zip(x=[1,2],name=[b,c])")
        (sweep,) = (self.folder / "sweep").iterdir()
        self.assertEqual(
            self.json(sweep / "C-1/seen.json"), [sweep.name, 1, "train", "MULTIRUN", ["x=2", "name=c"], "C-1"]
        )
        self.assertEqual([row["objective"] for row in self.table(sweep / "results.csv")], ["1", "2"])
        self.assertEqual(self.notes(), ["start", "job 1", "job 2", "end", "after main"])

    def test_a_change_to_the_environment_before_main_counts_once(self):
        before = 'os.environ["FLAGS"] = os.environ.get("FLAGS", "") + "-x"\nkey = os.environ.pop("OMP_NUM_THREADS")'
        self.script("save([cfg.flags, key])", before)
        self.config("flags: ${oc.env:FLAGS}")
        self.execute("env", "OMP_NUM_THREADS=1", *LADON, "train.py", "-m")
        self.assertEqual(self.json("sweep/0/seen.json"), ["-x", "1"])
        self.assertEqual(self.json("sweep/0/.ladon/config.json"), {"flags": "-x"})

    def test_the_advice_on_another_sweeps_checkpoints_is_a_whole_command(self):
        self.script('os.makedirs(HydraConfig.get().runtime.output_dir + "/checkpoints/last")')
        self.config("x: 0")
        self.ladon("train.py", "-m", "x=1")
        self.assertIn("-m ladon --resume ", self.ladon("train.py", "-m", "x=2", status=2))

    def test_a_killed_sweep_resumes_from_its_folder_alone(self):
        body = """
            import time
            save([cfg.db.name, cfg.net.width, cfg.x, os.environ.get("LADON_RESUMED"), HydraConfig.get().sweep.dir])
            if not os.environ.get("LADON_RESUMED") and cfg.x == 1:
                time.sleep(300)
        """
        self.script(body, STORE.format(width=8))
        self.config("defaults: [db: a, net: small, _self_]\nx: 0")
        self.write("conf/db/a.yaml", "name: first")
        process = self.start(*LADON, "train.py", "-m", "x=1,2")
        self.wait_for("sweep/0/seen.json", process)
        process.kill()
        self.finish(process, -9)

        self.script(body, STORE.format(width=9))
        shutil.rmtree(self.folder / "conf")
        moved = (self.folder / "sweep").rename(self.folder / "moved")
        self.execute(*PROGRAM, "--resume", "moved", "--job", "1")
        self.assertEqual(self.json("moved/1/seen.json"), ["first", 8, 2, None, str(moved)])
        self.assertIn("2 of 2 jobs done", self.ladon("--resume", "moved"))
        self.assertEqual(self.json("moved/0/seen.json"), ["first", 8, 1, "1", str(moved)])

        (self.folder / "train.py").rename(self.folder / "renamed.py")
        self.assertIn("train.py', which is gone", self.ladon("--resume", "moved", status=2))
        self.ladon("renamed.py", "--resume", "moved", "x=choice(3)")
        self.assertEqual(self.json("moved/2/seen.json")[:3], ["first", 8, 3])

    def test_a_job_whose_script_has_changed_since_it_was_recorded_does_not_run(self):
        # Only the jobs' processes have the new field, as if the file had been edited while the sweep ran.
        more = '    if "LADON_OUTPUT_DIR" in os.environ:\n        depth: int = 2\n\nConfigStore'
        self.script("note('ran')", STORE.format(width=8).replace("\nConfigStore", more))
        self.config("defaults: [net: small, _self_]")
        output = self.ladon("train.py", "-m", "net.width=1", status=1)
        self.assertRegex(
            output, r"job #0 failed: net.depth: ladon has no such key here, but the script's Hydra \S+ has 2"
        )
        self.assertEqual(self.notes(), [])

    def test_a_search_for_two_objectives_runs_jobs_at_once(self):
        body = """
            import time
            note("here")
            while len(pathlib.Path("notes").read_text().split()) < 2:
                time.sleep(0.01)
            return cfg.x, 1 - cfg.x
        """
        self.script(body)
        self.write(
            "conf/config.yaml",
            """
            defaults: [_self_, override hydra/sweeper: optuna, override hydra/launcher: joblib]
            x: 0
            hydra:
              mode: MULTIRUN
              sweep: {dir: sweep}
              launcher: {n_jobs: 2}
              sweeper: {n_trials: 2, direction: [minimize, minimize], params: {x: 'interval(0,1)'}, sampler: {seed: 1}}
            """,
        )
        self.ladon("train.py")
        rows = self.table("sweep/results.csv")
        self.assertEqual(len(rows), 2)
        for row in rows:
            self.assertAlmostEqual(float(row["objective_0"]), float(row["x"]))
            self.assertAlmostEqual(float(row["objective_1"]), 1 - float(row["x"]))

    def test_a_hopeless_job_is_pruned(self):
        body = """
            import ladon, time
            for step in range(1, 21 if cfg.x == 1 else 6):
                ladon.log_metrics(step, {"loss": cfg.x})
            if cfg.x > 1:
                time.sleep(300)
            return cfg.x
        """
        self.script(body)
        self.config("x: 0\noptimized_metric: loss")
        pruner = "ladon.sweep.pruner={_target_:ladon.search.Median,n_min_trials:1}"
        self.ladon("train.py", "-m", "x=1,2", pruner)
        self.assertEqual([row["status"] for row in self.table("sweep/results.csv")], ["done", "pruned"])


if __name__ == "__main__":
    unittest.main()
