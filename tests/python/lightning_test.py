"""The manual's way to continue a Lightning job, with real Lightning."""

import signal
import sys
import unittest

import ladon
from support import LADON, FolderTest

SCRIPT = """
    import os, pathlib, time
    import hydra, lightning, torch
    from hydra.core.hydra_config import HydraConfig
    from lightning.pytorch.callbacks import ModelCheckpoint
    from lightning.pytorch.loggers import CSVLogger

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.weight = torch.nn.Parameter(torch.ones((), dtype=torch.float64))

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=0.125, momentum=0.5)

        def training_step(self, batch):
            print(f"training epoch {self.current_epoch}", flush=True)
            if self.current_epoch == 2 and "LADON_RESUMED" not in os.environ:
                pathlib.Path("waiting").touch()
                while not self.trainer.received_sigterm:
                    time.sleep(0.01)
            self.log("loss", self.weight**2 / 2)
            return self.weight**2 / 2

    @hydra.main(version_base=None, config_path=".", config_name="config")
    def main(config):
        model = Model()
        folder = HydraConfig.get().runtime.output_dir
        trainer = lightning.Trainer(
            logger=CSVLogger(folder),
            callbacks=[ModelCheckpoint(f"{folder}/checkpoints", save_last=True)],
            accelerator="cpu", max_epochs=config.epochs, log_every_n_steps=1, enable_progress_bar=False,
        )
        trainer.fit(model, torch.utils.data.DataLoader([0]), ckpt_path="last")
        return {"weight": model.weight.item()}

    main()
"""


def weight_after(steps):
    weight, velocity = 1.0, 0.0
    for _ in range(steps):
        velocity = 0.5 * velocity + weight
        weight -= 0.125 * velocity
    return weight


class LightningTest(FolderTest):
    def test_a_stopped_job_continues_from_its_checkpoint(self):
        self.write("config.yaml", "epochs: 5\nhydra: {run: {dir: run}}")
        self.write("train.py", SCRIPT)
        job = self.start(sys.executable, "-m", "ladon", "train.py")
        self.wait_for("waiting", job)
        job.send_signal(signal.SIGTERM)
        # Lightning then exits with 0, which must not pass for a result.
        self.finish(job, 128 + signal.SIGTERM)
        self.assertEqual(ladon.results(self.folder / "run")[0]["status"], "stopped")

        output = self.execute(*LADON, "--resume", "run")
        self.assertEqual([line[-1] for line in output.splitlines() if line.startswith("training epoch")], ["3", "4"])
        self.assertEqual(ladon.results(self.folder / "run")[0]["weight"], weight_after(5))
        logs = [self.table(f"run/lightning_logs/version_{attempt}/metrics.csv") for attempt in (0, 1)]
        self.assertEqual([[row["step"] for row in log] for log in logs], [["0", "1", "2"], ["3", "4"]])


if __name__ == "__main__":
    unittest.main()
