"""Serves rounds of ladon.compose for FOLDER CONFIG OVERRIDES, as hydra_peer.py does of Hydra's."""

import json
import sys

import ladon
from omegaconf import OmegaConf
from rounds import serve_rounds

folder, name, *overrides = sys.argv[1:]
serve_rounds(
    lambda more: ladon.compose(folder, name, [*overrides, more]), lambda job: json.dumps(OmegaConf.to_yaml(job))
)
