"""validate.py SCHEMA FILE...: prints the YAML files that the JSON Schema rejects."""

import json
import sys
from pathlib import Path

from jsonschema import Draft7Validator
from omegaconf import OmegaConf

schema = json.loads(Path(sys.argv[1]).read_text())
Draft7Validator.check_schema(schema)
for name in sys.argv[2:]:
    for error in Draft7Validator(schema).iter_errors(OmegaConf.to_container(OmegaConf.load(name))):
        print(Path(name).name)
        print(name, error.json_path, error.message[:300], file=sys.stderr)
        break
