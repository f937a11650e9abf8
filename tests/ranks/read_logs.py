"""Prints, as JSON, what TensorBoard's and wandb's own readers find in a run folder."""

import json
import sys
from pathlib import Path

from tensorboard.backend.event_processing import event_accumulator, plugin_event_accumulator
from wandb.proto.wandb_internal_pb2 import Record
from wandb.sdk.internal.datastore import DataStore


def read_tensorboard(folder):
    plain = event_accumulator.EventAccumulator(str(folder), size_guidance={"scalars": 0}).Reload()
    served = plugin_event_accumulator.EventAccumulator(str(folder), tensor_size_guidance={"scalars": 0}).Reload()
    rows = {tag: [[event.step, event.value] for event in plain.Scalars(tag)] for tag in plain.Tags()["scalars"]}
    for tag, values in rows.items():
        assert [event.step for event in served.Tensors(tag)] == [step for step, _ in values]
    return rows


def items(entries):
    return {entry.key: json.loads(entry.value_json) for entry in entries}


def read_wandb(file):
    store = DataStore()
    store.open_for_scan(str(file))
    run = {"rows": {}, "exits": []}
    while (data := store.scan_data()) is not None:
        record = Record.FromString(data)
        kind = record.WhichOneof("record_type")
        if kind == "run":
            assert file.name == f"run-{record.run.run_id}.wandb"
            run |= {"project": record.run.project, "group": record.run.run_group, "name": record.run.display_name}
            run["entity"] = record.run.entity
            run |= {"tags": list(record.run.tags), "config": items(record.run.config.update)}
        elif kind == "history":
            row = items(record.history.item)
            assert row["_step"] == record.history.step.num
            for name in (name for name in row if not name.startswith("_")):
                run["rows"].setdefault(name, []).append([row["_step"], float(row[name])])
        elif kind == "summary":
            run["summary"] = run.get("summary", {}) | items(record.summary.update)
        elif kind == "exit":
            held_back = record.exit.exit_code  # As `wandb sync` does.
        elif kind == "final":
            run["exits"].append(held_back)
    return run


folder = Path(sys.argv[1])
runs = [read_wandb(file) for file in folder.glob("wandb/offline-run-*/*.wandb")]
json.dump({"tensorboard": read_tensorboard(folder), "wandb": runs}, sys.stdout)
