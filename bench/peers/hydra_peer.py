"""An empty Hydra app. With `compose`, `instantiate` or `libyaml`, then FOLDER CONFIG OVERRIDES, it serves rounds."""

# mypy: disable-error-code="import-not-found,import-untyped"

import json
import sys
from pathlib import Path

import hydra
import yaml
from omegaconf import OmegaConf
from rounds import serve_rounds


class Node:
    def __init__(self, name: str, weight: int, children: list["Node"]) -> None:
        self.name, self.weight, self.children = name, weight, children

    def total(self) -> int:
        return self.weight + sum(child.total() for child in self.children)


def serve(kind: str, folder: str, name: str, *overrides: str) -> None:
    opened: set[str] = set()
    if kind == "libyaml":
        sys.addaudithook(lambda event, details: opened.add(str(details[0])) if event == "open" else None)
    with hydra.initialize_config_dir(folder, version_base=None):
        config = hydra.compose(name, list(overrides))
        if kind == "compose":
            serve_rounds(
                lambda more: hydra.compose(name, [*overrides, more]), lambda job: json.dumps(OmegaConf.to_yaml(job))
            )
        elif kind == "instantiate":
            serve_rounds(lambda _: hydra.utils.instantiate(config.root), lambda root: root.total())
        else:
            texts = [Path(file).read_bytes() for file in list(opened) if file.endswith(".yaml")]
            # raw_parse makes no Python object.
            serve_rounds(lambda _: [yaml.CLoader(text).raw_parse() for text in texts], sum)


if __name__ == "__main__":
    if sys.argv[1] in ("compose", "instantiate", "libyaml"):
        serve(*sys.argv[1:])
    else:
        hydra.main(version_base=None)(lambda _config: None)()
