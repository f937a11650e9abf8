"""What the tests of `python -m ladon SCRIPT` share."""

import json
import sys
import textwrap

from support import FolderTest

PYTHON = [sys.executable, "-W", "ignore"]
LADON = [*PYTHON, "-m", "ladon"]

SCRIPT = """\
import json, logging, os, pathlib, sys
import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from omegaconf import OmegaConf

def save(value, name="seen.json"):
    pathlib.Path(HydraConfig.get().runtime.output_dir, name).write_text(json.dumps(value, default=repr))

def note(line):
    with open(pathlib.Path(__file__).with_name("notes"), "a") as file:
        print(line, file=file)

{before}

@hydra.main({arguments})
def main(cfg):
{body}

if __name__ == "__main__":
    main()
    note("after main")
"""


class ScriptTest(FolderTest):
    def script(self, body, before="", name="train.py", arguments='"conf", "config", version_base=None'):
        body = textwrap.indent(textwrap.dedent(body), "    ")
        self.write(name, SCRIPT.format(before=textwrap.dedent(before), body=body, arguments=arguments))

    def config(self, text):
        self.write("conf/config.yaml", textwrap.dedent(text) + "\nhydra: {run: {dir: run}, sweep: {dir: sweep}}")

    def ladon(self, *words, status=0):
        return self.execute(*LADON, *words, status=status)

    def text(self, name):
        return (self.folder / name).read_text()

    def json(self, name):
        return json.loads(self.text(name))

    def notes(self, name="notes"):
        """What the script has noted since the last call."""
        file = self.folder / name
        lines = file.read_text().splitlines() if file.exists() else []
        file.unlink(missing_ok=True)
        return lines
