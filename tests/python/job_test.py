"""ladon.log_metrics, ladon.should_stop and ladon.results, around real jobs."""

import math
import os
import signal
import sys
import unittest

import ladon
from support import LADON, FolderTest

PYTHON = ["--", sys.executable, "job.py"]


class JobTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.write("conf/config.yaml", "x: 1\nname: a\nhydra: {run: {dir: run}, sweep: {dir: sweep}}")
        self.command = [*LADON, "-cp", "conf", "-cn", "config"]

    def test_a_row_takes_numbers_of_any_library(self):
        self.write(
            "job.py",
            """
            import ladon, numpy
            ladon.log_metrics(numpy.int64(1), {"loss": numpy.float32(0.5), "a,b": 2, "${x}": True})
            ladon.log_metrics(1, {"val/acc": numpy.array([0.25])})
            ladon.log_metrics(2, {"loss": float("nan"), "a,b": -float("inf")})
            """,
        )
        self.execute(*self.command, *PYTHON)
        self.assertEqual(
            (self.folder / "run/metrics.csv").read_text(),
            'step,${x},"a,b",loss,val/acc\n1,1,2,0.5,0.25\n2,,-inf,nan,\n',
        )

    def test_outside_a_job_only_the_arguments_are_checked(self):
        handler = signal.getsignal(signal.SIGINT)
        ladon.log_metrics(1, {"loss": 0.5})
        self.assertFalse(ladon.should_stop())
        self.assertIs(signal.getsignal(signal.SIGINT), handler)
        self.assertFalse(os.path.exists("metrics.csv"))
        self.assertRaisesRegex(TypeError, "a step and then a mapping", ladon.log_metrics, {"loss": 1}, 1)
        self.assertRaisesRegex(TypeError, "loss: expected one number, found '1'", ladon.log_metrics, 1, {"loss": "1"})
        self.assertRaisesRegex(TypeError, "integer", ladon.log_metrics, 0.5, {"loss": 1})
        self.assertRaisesRegex(ValueError, "other than 'step'", ladon.log_metrics, 1, {"step": 1})
        self.assertRaisesRegex(ladon.Error, "has not held", ladon.stop)

    def test_a_stopped_job_saves_its_state_and_no_step_appears_twice(self):
        self.write(
            "job.py",
            """
            import multiprocessing, os, pathlib, time, ladon
            saved = pathlib.Path(os.environ["LADON_OUTPUT_DIR"], "step")
            first = int(saved.read_text()) if saved.exists() else 0
            ladon.should_stop()
            worker = multiprocessing.get_context("fork").Process(target=time.sleep, args=[1000])
            worker.start()
            while worker.is_alive():
                worker.terminate()
            for step in range(first, 4):
                ladon.log_metrics(step, {"attempt": 2 if first else 1})
                while step == 2 and not first:
                    pathlib.Path("waiting").touch()
                    if ladon.should_stop():
                        saved.write_text("1")
                        ladon.stop()
            """,
        )
        job = self.start(*self.command, *PYTHON)
        self.wait_for("waiting", job)
        job.send_signal(signal.SIGUSR1)
        self.finish(job, 128 + signal.SIGUSR1)
        self.execute(*LADON, "--resume", "run")
        self.assertEqual((self.folder / "run/metrics.csv").read_text(), "step,attempt\n0,1\n1,2\n2,2\n3,2\n")

    def test_the_scripts_own_handlers_still_run(self):
        self.write(
            "job.py",
            """
            import signal, ladon
            signal.signal(signal.SIGTERM, lambda *_: print("older"))
            assert not ladon.should_stop()
            ladons = signal.signal(signal.SIGTERM, lambda *details: (print("newer"), ladons(*details)))
            assert not ladon.should_stop()
            signal.raise_signal(signal.SIGTERM)
            assert ladon.should_stop()
            """,
        )
        self.assertIn("newer\nolder\n", self.execute(*self.command, *PYTHON))

    def test_ranks_agree_on_a_stop_and_only_the_first_logs(self):
        self.write(
            "job.py",
            """
            import os, signal, ladon, torch, torch.distributed as dist
            def run(rank):
                dist.init_process_group("gloo", f"file://{os.getcwd()}/store", rank=rank, world_size=2)
                for step in range(9):
                    ladon.log_metrics(step, {"rank": torch.tensor(float(rank), requires_grad=True)})
                    if ladon.should_stop():
                        os.write(1, f"rank {rank} stops at {step}\\n".encode())
                        return dist.destroy_process_group()
                    if (rank, step) == (1, 1):
                        signal.raise_signal(signal.SIGTERM)
            os.environ["GLOO_SOCKET_IFNAME"] = "lo"
            torch.multiprocessing.start_processes(run, nprocs=2, start_method="fork")
            """,
        )
        output = self.execute(*self.command, *PYTHON)
        self.assertIn("rank 0 stops at 2\n", output)
        self.assertIn("rank 1 stops at 2\n", output)
        self.assertEqual((self.folder / "run/metrics.csv").read_text(), "step,rank\n0,0\n1,0\n2,0\n")

    def test_a_pruned_job_is_told_to_stop(self):
        self.write(
            "job.py",
            """
            import json, os, pathlib, sys, time, ladon
            x, folder = float(sys.argv[1]), pathlib.Path(os.environ["LADON_OUTPUT_DIR"])
            ladon.should_stop()
            for step in range(1, 6 if x > 2 else 21):
                ladon.log_metrics(step, {"loss": x})
            while x > 2:
                if ladon.should_stop():
                    (folder / "checkpoint").touch()
                    ladon.stop()
                time.sleep(0.01)
            (folder / "metrics.json").write_text(json.dumps({"loss": x}))
            """,
        )
        pruning = ["ladon.objective=loss", "ladon.sweep.pruner=median"]
        self.execute(*self.command, "-m", "x=2,1,3", *pruning, *PYTHON, "${x}")
        statuses = [(row["x"], row["status"]) for row in ladon.results(self.folder / "sweep")]
        self.assertEqual(statuses, [(1, "done"), (2, "done"), (3, "pruned")])
        self.assertTrue((self.folder / "sweep/2/checkpoint").exists())

    def test_results_are_flat_rows_with_their_types(self):
        job = ["--", "sh", "-c", 'test $0 != 3 && echo "{\\"loss\\": $0, \\"x\\": 7}" >$LADON_OUTPUT_DIR/metrics.json']
        sweep = ["-m", "name='0.5','NaN','3','0.25'", "x=[1,2]", "ladon.objective=loss"]
        self.execute(*self.command, *sweep, *job, "${name}", status=1)
        (self.folder / "sweep/report.html").unlink()
        rows = ladon.results(self.folder / "sweep")
        folder = str(self.folder / "sweep/3")
        self.assertEqual(rows[0], {"job": 3, "status": "done", "name": "0.25", "loss": 0.25, "x": 7, "folder": folder})
        self.assertEqual([row["job"] for row in rows], [3, 0, 1, 2])
        self.assertTrue(math.isnan(rows[2]["loss"]))
        self.assertEqual((rows[3]["status"], rows[3]["loss"]), ("failed", None))
        self.assertEqual([row["job"] for row in ladon.results(self.folder, where=["loss>0.3"])], [0])
        self.assertFalse(list(self.folder.rglob("report.html")))
        self.assertRaisesRegex(ladon.ConfigError, "absent", ladon.results, self.folder / "absent")
        self.assertRaisesRegex(ladon.ConfigError, "did you mean 'loss'", ladon.results, self.folder, where=["los<1"])


if __name__ == "__main__":
    unittest.main()
