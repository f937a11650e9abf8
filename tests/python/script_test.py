"""`python -m ladon SCRIPT` for single jobs, beside the same script under Hydra alone."""

import re
import shutil
import signal
import sys
import unittest

import hydra
from script_support import LADON, PYTHON, ScriptTest

IS_HYDRA_1_3 = hydra.__version__.startswith("1.3.")

SCHEMAS = """
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Optional

class Color(Enum):
    red = 1
    blue = 2

@dataclass
class Layer:
    width: int = 8
    dropout: float = 0.0

@dataclass
class Settings:
    lr: float = 0.1
    tag: str = "a"
    color: Color = Color.red
    data: pathlib.Path = pathlib.Path("data")
    layers: list[Layer] = field(default_factory=list)
    sizes: dict[int, float] = field(default_factory=lambda: {1: float("inf")})
    big: int = 2**70
    db: Any = None
    which: str = ""
    steps: int = 1

ConfigStore.instance().store("settings", Settings)
ConfigStore.instance().store("layer", Layer, group="db")
OmegaConf.register_new_resolver("from_root", lambda key, *, _root_: _root_[key])
"""

SEE_ALL = """
logging.getLogger("mine").info("hello")
settings = OmegaConf.to_container(HydraConfig.get())
save({
    "object": repr(OmegaConf.to_object(cfg)),
    "flags": [OmegaConf.is_struct(cfg), OmegaConf.is_readonly(cfg)],
    "hydra": settings,
    "cwd": [os.getcwd(), hydra.utils.get_original_cwd()],
    "process": [sys.argv, sys.path, __name__, __file__, repr(__spec__ and __spec__.name), os.environ.get("EXTRA")],
})
"""

CALLBACK = """
from hydra.experimental.callback import Callback

class Noting(Callback):
    def on_run_start(self, config, **_): note("run start")
    def on_job_start(self, config, task_function, **_): note(f"job start {task_function.__name__}")
    def on_job_end(self, config, job_return, **_): note(f"job end {job_return.status.name}")
    def on_run_end(self, config, **_): note("run end")
"""


class AsUnderHydra(ScriptTest):
    def compare(self, *words, folder="run", notes="notes"):
        """Returns what the function has seen, which must be the same with and without ladon."""
        sides = []
        for program in (PYTHON, LADON):
            shutil.rmtree(self.folder / folder, ignore_errors=True)
            output = self.execute(*program, *words)
            files = [self.text(f"{folder}/.hydra/{name}.yaml") for name in ("config", "hydra", "overrides")]
            sides.append((self.json(f"{folder}/seen.json"), files, self.notes(notes), re.sub(r"^\[.*?\]", "", output)))
        for theirs, ours in zip(*sides, strict=True):
            self.assertEqual(theirs, ours)
        return sides[1][0]

    def test_dataclasses_resolvers_callbacks_and_logging(self):
        self.script(SEE_ALL, SCHEMAS + CALLBACK)
        self.write(
            "conf/config.yaml",
            """
            defaults: [settings, db: null, _self_]
            layers: [{width: 2}]
            which: ${hydra:runtime.choices.db}
            hydra:
              run: {dir: 'run-${from_root:lr}'}
              job: {chdir: true, env_set: {EXTRA: '${oc.env:EXTRA,}+'}}
              job_logging: {formatters: {simple: {format: '$name: $message', style: $}}}
              callbacks: {noting: {_target_: __main__.Noting}}
            """,
        )
        overrides = ["lr=1", "tag=2", "color=blue", "db=layer", "layers.0.dropout=1"]
        seen = self.compare("train.py", *overrides, folder="run-1.0")
        self.assertIn("lr=1.0, tag='2', color=<Color.blue: 2>", seen["object"])
        self.assertIn("layers=[Layer(width=2, dropout=1.0)]", seen["object"])
        self.assertIn("which='layer'", seen["object"])
        self.assertEqual(self.text("run-1.0/train.log"), "mine: hello\n")
        self.assertEqual(self.json("run-1.0/.ladon/config.json")["layers"], [{"width": 2, "dropout": 1.0}])

    def test_a_module_with_packages_and_a_plugin_on_its_search_path(self):
        self.script(SEE_ALL, name="app/train.py")
        for package in ("app", "app/conf", "shelf", "shelf/more"):
            self.write(f"{package}/__init__.py", "")
        self.write("app/__main__.py", "from app.train import main\nmain()")
        self.write(
            "app/conf/config.yaml",
            "defaults: [db: a, net: b, extra: c, _self_]\nhydra: {run: {dir: run}, searchpath: [pkg://shelf.more]}",
        )
        self.write("shelf/more/db/a.yaml", "from: package")
        self.write("plugged/net/b.yaml", "from: plugin")
        self.write("added/extra/c.yaml", "from: flag")
        self.write(
            "hydra_plugins/mine.py",
            """
            from hydra.plugins.search_path_plugin import SearchPathPlugin
            class Mine(SearchPathPlugin):
                def manipulate_search_path(self, search_path):
                    search_path.append("mine", "file://plugged")
            """,
        )
        seen = self.compare("-m", "app", "--config-dir", "added")
        self.assertEqual(
            seen["object"], str({"db": {"from": "package"}, "net": {"from": "plugin"}, "extra": {"from": "flag"}})
        )

    def test_what_the_script_does_before_main_counts(self):
        before = """
            os.environ["ROOT"] = "here"
            sys.argv.remove("--mine")
            sys.argv.append("+added=1")
        """
        self.script(SEE_ALL, before, name="src/train.py", arguments='"none", "config", version_base=None')
        self.write("conf/config.yaml", "hydra: {run: {dir: '${oc.env:ROOT}'}}")
        self.write("json.py", "raise SystemExit('only `python -m` has the working folder on its path')")
        seen = self.compare("src/train.py", "--mine", "-cp", "../conf", folder="here", notes="src/notes")
        self.assertEqual(seen["object"], "{'added': 1}")

    def test_a_decorator_of_its_own_that_adds_overrides(self):
        before = """
            from hydra._internal.utils import _run_hydra, get_args_parser
            def own_main(*place, version_base):
                hydra.version.setbase("1.3")
                def start(function):
                    parser = get_args_parser()
                    args = parser.parse_args()
                    args.overrides.append("y=3")
                    _run_hydra(args, parser, function, *place)
                return lambda function: lambda: start(function)
            hydra.main = own_main
        """
        self.script(SEE_ALL, before)
        self.config("x: 1\ny: 1")
        self.assertEqual(self.compare("train.py", "x=2")["object"], "{'x': 2, 'y': 3}")
        self.assertIn("#0 : x=2 y=3\n", self.ladon("train.py", "--dry-run", "x=2"))

    @unittest.skipUnless(IS_HYDRA_1_3, "Hydra 1.4 has no version base 1.1")
    def test_version_base_1_1(self):
        self.script(SEE_ALL, arguments='"conf", "config"')
        self.config("defaults: [db: a, _self_]")
        self.write("conf/db/a.yaml", "# @package _group_._name_\nx: 1")
        seen = self.compare("train.py")
        self.assertEqual(seen["object"], "{'db': {'a': {'x': 1}}}")
        self.assertEqual(seen["cwd"], [str(self.folder / "run"), str(self.folder)])

    @unittest.skipIf(IS_HYDRA_1_3, "only Hydra 1.4 has these")
    def test_aliases_and_the_rules_of_hydra_1_4(self):
        self.script(SEE_ALL)
        self.write(
            "conf/config.yaml",
            """
            optim: {lr: 1}
            gone: null
            hydra: {aliases: {lr: optim.lr, forget: ~gone=null}, run: {dir: 'run/${hydra_override_dirname:}'}}
            """,
        )
        seen = self.compare("train.py", "lr=2", "~gone", folder="run/optim.lr=2,~gone")
        self.assertEqual(seen["object"], "{'optim': {'lr': 2}}")


class SingleJobs(ScriptTest):
    def test_the_script_is_imported_once_and_its_classes_can_be_pickled(self):
        before = """
            import multiprocessing
            note(__name__)
            class Box:
                def get(self): return 0.5
        """
        self.script('with multiprocessing.get_context("spawn").Pool(1) as pool: return pool.apply(Box().get)', before)
        self.config("optimized_metric: val/acc")
        self.assertEqual(self.ladon("train.py"), "val/acc: 0.5\n")
        self.assertEqual(self.notes(), ["__main__", "__mp_main__", "after main"])

    def test_a_mapping_gives_its_numbers_beside_those_that_the_script_writes(self):
        body = """
            import fractions
            save({"own": 3}, "metrics.json")
            return {"loss": fractions.Fraction(1, 2), "val": {"acc": 1}, "name": "7", "curve": [1, 2], "\\udcff": 2}
        """
        self.script(body)
        self.config("")
        self.ladon("train.py")
        self.assertEqual(self.json("run/metrics.json"), {"loss": 0.5, "own": 3, "val/acc": 1, "?": 2})

    def test_an_exception_fails_the_job_which_resumes_without_its_tree(self):
        body = """
            if not os.environ.get("LADON_RESUMED"):
                raise KeyError(cfg.db.name)
            save(OmegaConf.to_container(cfg))
        """
        self.script(body)
        self.config("defaults: [db: a, net: n, _self_]\nx: 1")
        self.write("conf/db/a.yaml", "name: first")
        self.write("conf/net/n.yaml", "width: 1")
        output = self.ladon("train.py", "~net", status=1)
        self.assertRegex(output, r'Traceback .*\n  File ".*train.py", line \d+, in main\n')
        self.assertTrue(output.endswith("error: KeyError: 'first'\n"), output)
        self.assertEqual(self.notes(), [])
        shutil.rmtree(self.folder / "conf")
        self.ladon("--resume", "run", "x=2")
        self.assertEqual(self.json("run/seen.json"), {"db": {"name": "first"}, "x": 2})

    def test_the_last_line_names_the_cause_of_a_failure(self):
        self.script("hydra.utils.instantiate(cfg.part) if cfg.part else compile('a b', 'model.py', 'exec')")
        self.config("part: {_target_: math.sqrt, _args_: [-1]}")
        self.assertRegex(self.ladon("train.py", status=1), r"\nerror: .*ValueError.*\n$")
        self.assertRegex(self.ladon("train.py", "part=null", status=1), r"\nerror: SyntaxError: .*model.py, line 1")

    def test_a_second_run_in_one_folder_finds_the_files_of_the_first(self):
        body = """
            checkpoint = pathlib.Path("run/model.txt")
            steps = int(checkpoint.read_text()) if checkpoint.exists() else 0
            checkpoint.write_text(str(steps + cfg.steps))
            pathlib.Path("run/metrics.csv").write_text(f"step,x\\n{steps},1\\n")
            save(os.environ.get("LADON_RESUMED"))
            return steps + cfg.steps
        """
        self.script(body)
        self.config("steps: 1")
        self.ladon("train.py")
        self.assertEqual(self.ladon("train.py", "steps=2"), "objective: 3\n")
        self.assertIsNone(self.json("run/seen.json"))
        self.assertEqual(self.json("run/previous/1/metrics.json"), {"objective": 1})
        self.assertEqual(self.text("run/previous/1/metrics.csv"), "step,x\n0,1\n")

    def test_a_signal_reaches_the_function(self):
        body = """
            import signal, time
            signal.signal(signal.SIGTERM, lambda *_: (note("saved"), sys.exit()))
            save(1)
            time.sleep(300)
        """
        self.script(body)
        self.config("")
        process = self.start(*LADON, "train.py")
        self.wait_for("run/seen.json", process)
        process.terminate()
        self.finish(process, 128 + signal.SIGTERM)
        self.assertEqual(self.notes(), ["saved"])

    def test_overrides_in_ladons_wider_grammar_and_its_own_settings(self):
        self.script('save([OmegaConf.to_container(cfg), os.environ["MKL_NUM_THREADS"]])')
        self.config("name: a\nurl: b\nsizes: [1]\nladon: {record_code: false}")
        self.ladon("train.py", "name=größe", "url=a=b", "sizes=extend_list(2)", "ladon.threads=3")
        self.assertEqual(self.json("run/seen.json"), [{"name": "größe", "url": "a=b", "sizes": [1, 2]}, "3"])

    def test_the_log_of_a_job_with_secrets_is_private(self):
        self.script("logging.info(cfg.token)", 'os.environ["TOKEN"] = "sesame"')
        self.config("token: ${oc.env:TOKEN}")
        self.ladon("train.py")
        self.assertIn("sesame", self.text("run/train.log"))
        self.assertEqual((self.folder / "run/train.log").stat().st_mode & 0o077, 0)


class Refusals(ScriptTest):
    def test_check_knows_the_types_and_the_resolvers(self):
        self.script("note('ran')", SCHEMAS)
        self.config("defaults: [settings, _self_]\nsteps: ${from_root:tag}\nwhich: ${later:}")
        output = self.ladon("train.py", "-m", "--check", "lr=1,high", "tag=1,x", status=2)
        self.assertRegex(output, r"override 'lr=high': lr: .*\n(.*\n)*.*could not be converted to Float\n")
        self.assertRegex(output, r"config.yaml:2: steps: .*'x'.*Integer\n(.*\n)*  in job #1 : lr=1 tag=x")
        self.assertRegex(output, r"warning: .*config.yaml:3: which: Unsupported interpolation type later")
        self.assertEqual(self.notes(), [])
        self.assertFalse((self.folder / "sweep").exists())

    def test_explain_ends_with_the_value_that_the_dataclass_gives(self):
        self.script("pass", SCHEMAS)
        self.config("defaults: [settings, _self_]\nlr: 2")
        self.assertRegex(self.ladon("train.py", "--explain", "lr"), r"(?s)settings.*0\.1.*config.yaml:2.*2\.0")

    def test_what_only_ladon_composes(self):
        self.script("note('ran')")
        self.config("defaults: [db: a, _self_]")
        self.write("conf/db/a.yaml", "x: 1")
        self.write("conf/db/data.json", '{"x": 1}')
        self.write("conf/db/marked.yaml", "_replace_: true\nx: 2")
        self.assertRegex(
            self.ladon("train.py", "-m", "db=a,data", status=2), "only .yaml files, and so not .*data.json"
        )
        self.assertIn("db: only ladon has _replace_", self.ladon("train.py", "db=marked", status=2))
        self.assertEqual(self.notes(), [])

    def test_a_config_that_a_callback_has_changed_does_not_run(self):
        before = """
            from hydra.experimental.callback import Callback
            class Editing(Callback):
                def on_run_start(self, config, **_): config.x = 2
        """
        self.script("note('ran')", before)
        self.config("x: 1")
        output = self.ladon("train.py", "+hydra.callbacks.edit._target_=__main__.Editing", status=2)
        self.assertRegex(output, r"error: x: ladon has 1 here, but the script's Hydra \S+ has 2\n")
        self.assertEqual(self.notes(), [])

    def test_scripts_that_never_reach_a_hydra_main(self):
        self.write("plain.py", "print('hello')")
        self.write("broken.py", "import absent")
        self.assertRegex(self.ladon("plain.py", status=2), "^hello\nerror: 'plain.py' has ended without calling a f")
        self.assertEqual(
            self.ladon("broken.py", status=1),
            f'Traceback (most recent call last):\n  File "{self.folder}/broken.py", line 1, in <module>\n'
            "    import absent\nModuleNotFoundError: No module named 'absent'\n"
            "error: 'broken.py' exited with status 1 before it called its @hydra.main function\n",
        )
        self.assertIn("error: there is no script 'gone.py'", self.ladon("gone.py", status=2))

    @unittest.skipUnless(IS_HYDRA_1_3, "Hydra 1.4 is on PYTHONPATH, which -S leaves alone")
    def test_a_python_without_hydra(self):
        self.script("pass")
        output = self.execute(sys.executable, "-S", "-m", "ladon", "train.py", status=2)
        self.assertRegex(output, "^error: a script needs its own Hydra, and this Python has none\n  install it with")


if __name__ == "__main__":
    unittest.main()
