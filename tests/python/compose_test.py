"""ladon.compose beside hydra.compose."""

import copy
import os
import pickle
import sys
import unittest
import warnings
from contextlib import chdir
from dataclasses import dataclass
from fractions import Fraction
from unittest import mock

import hydra
import ladon
from hydra.core.config_store import ConfigStore
from hydra.core.plugins import Plugins
from omegaconf import OmegaConf
from omegaconf.errors import ConfigAttributeError, MissingMandatoryValue
from support import FolderTest


@dataclass
class Database:
    port: int = 1
    host: str = "here"


def anatomy(node):
    """All that OmegaConf keeps about a node and those below it, but for its caches."""
    state = {name: value for name, value in vars(node).items() if name not in ("_flags_cache", "_parent", "_content")}
    state["_metadata"] = {**vars(node._metadata), "resolver_cache": None}
    content = vars(node).get("_content")
    children = content.items() if isinstance(content, dict) else enumerate(content or [])
    return type(node), repr(state), [(key, child._parent is node, anatomy(child)) for key, child in children]


class ComposeTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.conf = self.folder / "conf"
        self.write("conf/config.yaml", "defaults: [{optim: sgd}, _self_]\nseed: 0\nrate: ${optim.lr}\n")
        self.write("conf/optim/sgd.yaml", "lr: 0.1")
        self.write("conf/optim/adam.yaml", "lr: 0.001")
        Plugins.instance()  # Hydra stores its own configs only once.
        self.store = ConfigStore.instance()
        self.enterContext(mock.patch.object(self.store, "repo", copy.deepcopy(self.store.repo)))

    def register(self, name, resolver):
        OmegaConf.register_new_resolver(name, resolver)
        self.addCleanup(OmegaConf.clear_resolver, name)

    def compose(self, *overrides, name="config", by="ladon"):
        """Checks who has composed the config, and that the result is Hydra's to the last attribute."""
        with mock.patch("hydra.compose", wraps=hydra.compose) as hydras:
            config = ladon.compose(self.conf, name, overrides)
        self.assertEqual("hydra" if hydras.called else "ladon", by)
        with hydra.initialize_config_dir(str(self.conf), version_base=None):
            self.assertEqual(anatomy(config), anatomy(hydra.compose(name, list(overrides))))
        return config

    def test_every_kind_of_value_arrives_as_hydra_gives_it(self):
        self.write(
            "conf/kinds.yaml",
            r"""
            numbers: [0, -7, 1.0, -0.0, 1e-300, .inf, -.inf, .nan, 123456789012345678901234567890, true, false, null]
            text: ["", "é\U0001F600", "a\nb\0", "1", '\${kept}', '${numbers.1}']
            bytes: !!binary AP8K
            keys: {1: a, 2.5: b, false: c, "1x": d}
            empty: [{}, [], [[]]]
            missing: ???
            """,
        )
        self.compose(name="kinds")
        self.compose("+a.b=[1,{c:2}]", name=None)

    def test_the_result_is_a_config_like_any_other(self):
        config = self.compose(
            "optim=adam", "+n=???", "+half={_target_:fractions.Fraction,numerator:1,denominator:${n}}"
        )
        self.assertRaises(MissingMandatoryValue, lambda: config.n)
        self.assertRaises(ConfigAttributeError, lambda: config.optim.momentum)
        config.n = 2
        config.optim.lr = 5
        self.assertEqual(config.rate, 5)
        self.assertEqual(hydra.utils.instantiate(config.half), Fraction(1, 2))
        self.assertEqual(pickle.loads(pickle.dumps(config)), copy.deepcopy(config))
        self.assertEqual(self.compose("optim=adam").rate, 0.001)

    def test_a_change_on_the_disk_counts_at_once(self):
        self.assertEqual(self.compose().rate, 0.1)
        before = (self.conf / "optim/sgd.yaml").stat()
        self.write("conf/optim/sgd.yaml", "lr: 0.2")
        os.utime(self.conf / "optim/sgd.yaml", ns=(before.st_atime_ns, before.st_mtime_ns))
        self.assertEqual(self.compose().rate, 0.2)
        self.assertEqual(self.compose("+data=small").data, "small")
        self.write("conf/data/small.yaml", "size: 3")
        self.assertEqual(self.compose("+data=small").data, {"size": 3})
        (self.conf / "optim/sgd.yaml").unlink()
        self.assertRaisesRegex(ladon.ConfigError, "sgd", ladon.compose, self.conf, "config")

    def test_the_environment_and_the_working_folder_count_at_once(self):
        self.write("conf/chosen.yaml", "defaults:\n- optim: ${oc.env:OPTIM}")
        for optim, rate in [("sgd", 0.1), ("adam", 0.001)]:
            with mock.patch.dict(os.environ, OPTIM=optim):
                self.assertEqual(self.compose(name="chosen").optim.lr, rate)
        self.write("other/conf/config.yaml", "seed: 9")
        for folder, seed in [(self.folder, 0), (self.folder / "other", 9)]:
            with chdir(folder):
                self.assertEqual(ladon.compose("conf", "config").seed, seed)

    def test_hydra_composes_whatever_uses_the_config_store(self):
        self.store.store("mysql", Database, group="db")
        self.store.store("adam", {"lr": 1.0, "beta": 0.9}, group="optim")
        self.store.store("schema", Database)
        self.compose()
        self.assertIs(OmegaConf.get_type(self.compose("+db=mysql", by="hydra").db), Database)
        self.write("conf/maybe.yaml", "defaults:\n- optional db: mysql")
        self.assertEqual(self.compose(name="maybe", by="hydra").db.port, 1)
        self.write("conf/schema.yaml", "port: '5'")
        with warnings.catch_warnings(action="ignore"):
            self.compose(name="schema", by="hydra")
            self.compose("optim=adam", by="hydra")
        self.assertRaisesRegex(
            ladon.ConfigError, "port", ladon.compose, self.conf, "config", ["+db=mysql", "db.port=x"]
        )

    def test_resolvers_are_pythons(self):
        self.register("eval", lambda text: f"<{text}>")
        self.register("sizes", lambda: OmegaConf.create({"width": 3}))
        self.assertEqual(self.compose("seed=${eval:1}").seed, "<1>")
        self.assertEqual(len(self.compose("seed=${now:%Y}").seed), 4)
        # Merging into an interpolation evaluates it.
        self.write("conf/base.yaml", "model: ${sizes:}")
        self.write("conf/merged.yaml", "defaults: [base, _self_]\nmodel: {depth: 2}")
        self.assertEqual(self.compose(name="merged", by="hydra").model, {"width": 3, "depth": 2})

    def test_a_package_on_the_search_path_is_found_by_python(self):
        self.write("site/shared_conf/__init__.py", "")
        self.write("site/shared_conf/optim/lion.yaml", "lr: 3")
        with mock.patch.object(sys, "path", [str(self.folder / "site"), *sys.path]):
            self.assertEqual(self.compose("hydra.searchpath=[pkg://shared_conf]", "optim=lion", by="hydra").rate, 3)

    def test_search_path_plugins_apply(self):
        self.write("more/optim/sgd.yaml", "lr: 7")
        self.write("more/optim/lion.yaml", "lr: 3")
        self.write(
            "hydra_plugins/more.py",
            """
            import sys
            from hydra.plugins.search_path_plugin import SearchPathPlugin
            class More(SearchPathPlugin):
                def manipulate_search_path(self, search_path):
                    getattr(search_path, sys.argv[1])("more", "file://more")
            """,
        )
        program = "import ladon; print(*(ladon.compose('conf', 'config', [o]).rate for o in ['optim=lion', 'seed=1']))"
        self.assertEqual(self.execute(sys.executable, "-c", program, "append"), "3 0.1\n")
        self.assertEqual(self.execute(sys.executable, "-c", program, "prepend"), "3 7\n")

    def test_an_initialised_hydra_is_left_as_it_was(self):
        self.store.store("mysql", Database, group="db")
        with hydra.initialize_config_dir(str(self.conf / "optim"), version_base="1.2"):
            self.assertEqual(ladon.compose(self.conf, "config", ["+db=mysql"]).db.port, 1)
            self.assertEqual(hydra.compose("sgd"), {"lr": 0.1})
            self.assertEqual(str(hydra.version.getbase()), "1.2")

    def test_the_version_base_chooses_the_rules(self):
        self.write("conf/optim/old.yaml", "# @package _group_\nlr: 4")
        self.assertEqual(ladon.compose(self.conf, "config", ["optim=old"], version_base="1.1").rate, 4)
        with self.assertWarnsRegex(UserWarning, "old.yaml:1: '_group_' in a package") as caught:
            self.assertIn("_group_", ladon.compose(self.conf, "config", ["optim=old"]))
        self.assertEqual(caught.filename, __file__)

    def test_faults_are_named(self):
        for overrides, message in [(["optim=adan"], "did you mean 'adam'"), (["seed=1,2"], "seed=1,2")]:
            self.assertRaisesRegex(ladon.ConfigError, message, ladon.compose, self.conf, "config", overrides)
        self.assertRaisesRegex(ladon.ConfigError, "there is no config folder 'absent'", ladon.compose, "absent", "a")
        for overrides in ["seed=1", {"seed": 1}, [1]]:
            self.assertRaisesRegex(TypeError, "a list of strings", ladon.compose, self.conf, "config", overrides)
        program = "import sys, ladon; sys.modules['hydra'] = None; ladon.compose('conf')"
        self.assertIn("pip install hydra-core", self.execute(sys.executable, "-c", program, status=1))


if __name__ == "__main__":
    unittest.main()
