"""Scripts with several ranks."""

import importlib.util
import unittest

from script_support import ScriptTest


class Ranks(ScriptTest):
    def test_torch_distributed_has_one_config_and_one_folder(self):
        body = """
            import torch, torch.distributed as dist
            dist.init_process_group("gloo")
            seen = [None, None]
            dist.all_gather_object(seen, [cfg.time, cfg.x, HydraConfig.get().runtime.output_dir])
            total = torch.tensor([dist.get_rank() + 1.0], requires_grad=True)
            dist.all_reduce(total.detach())
            save(seen, f"seen-{dist.get_rank()}.json")
            dist.destroy_process_group()
            return total
        """
        self.script(body)
        self.write("conf/config.yaml", "x: 1\ntime: ${now:%f}")
        self.ladon("train.py", "x=2", "ladon.nprocs=2")
        (folder,) = self.folder.glob("outputs/*/*")
        first, second = self.json(folder / "seen-1.json")
        self.assertEqual(first, second)
        self.assertEqual(first[1:], [2, str(folder)])
        self.assertEqual(self.json(folder / "metrics.json"), {"objective": 3})

    def test_a_rank_that_fails_ends_the_others(self):
        self.script('import time\n1 / 0 if os.environ["RANK"] == "1" else time.sleep(300)')
        self.config("")
        output = self.ladon("train.py", "ladon.nprocs=2", status=1)
        self.assertIn("error: rank 1 failed: ZeroDivisionError: division by zero", output)

    @unittest.skipUnless(importlib.util.find_spec("lightning"), "Lightning is not installed")
    def test_the_ranks_that_lightning_starts_join_the_job_of_a_sweep(self):
        body = """
            import lightning, shutil
            shutil.rmtree("conf", ignore_errors=True)
            fabric = lightning.Fabric(accelerator="cpu", devices=2, strategy="ddp")
            fabric.launch()
            save([cfg.x, HydraConfig.get().job.num], f"seen-{fabric.global_rank}.json")
            fabric.barrier()
            return fabric.global_rank
        """
        self.script(body)
        self.config("x: 0")
        self.ladon("train.py", "-m", "x=choice(5)", "ladon.record_code=false")
        self.assertEqual([self.json(f"sweep/0/seen-{rank}.json") for rank in (0, 1)], [[5, 0], [5, 0]])
        self.assertEqual(self.json("sweep/0/metrics.json"), {"objective": 0})
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["notes", "sweep", "train.py"])


if __name__ == "__main__":
    unittest.main()
