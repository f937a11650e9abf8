"""Runs one job's function through Hydra's own `run_job`, in the folder that ladon has taken for it."""

from __future__ import annotations

import os
import subprocess
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra._internal.utils import run_and_report
from hydra.core import utils
from hydra.types import HydraContext, RunMode

from ladon._script import wire
from ladon._script.composer import IS_HYDRA_1_3, Composer, ConfigDiffers, job_values, name_folder, require_same
from ladon._script.wire import Message


def as_number(value: Any) -> float | None:
    """Also of a tensor or an array with one element."""
    if isinstance(value, (str, bytes)) or not hasattr(value, "__float__"):
        return None
    try:
        return float(value.item() if hasattr(value, "item") else value)
    except (TypeError, ValueError, RuntimeError, OverflowError):
        return None


def numbers_in(mapping: Mapping[Any, Any], prefix: str = "") -> dict[str, float]:
    numbers = {}
    for key, value in mapping.items():
        if isinstance(value, Mapping):
            numbers.update(numbers_in(value, f"{prefix}{key}/"))
        elif (number := as_number(value)) is not None:
            numbers[f"{prefix}{key}"] = number
    return numbers


def as_result(value: Any) -> dict[str, float] | list[float | None] | float | None:
    """A function may return anything, as under Hydra. What holds no number is no result."""
    if isinstance(value, Mapping):
        try:
            return numbers_in(value)
        except Exception:  # A function that returns its config may have left a `???` in it.
            return None
    if isinstance(value, Sequence) and not isinstance(value, (str, bytes)):
        numbers = [as_number(element) for element in value]
        return None if None in numbers else numbers
    return as_number(value)


def route_own_ranks(call: Message, start: Message) -> None:
    """Lightning starts its other ranks as `python SCRIPT ARGS hydra.run.dir=...`. Hydra alone would read ladon's
    command line there, and the files as they are now. So such a command is replaced by one that joins this job."""
    initialize = subprocess.Popen.__init__

    def added_overrides(command: Any) -> list[str]:
        if not isinstance(command, list) or command[:1] != [sys.executable]:
            return []
        words = [str(word) for word in command[3 if command[1:2] == ["-m"] else 2 :]]
        own, added = words[: len(sys.argv) - 1], words[len(sys.argv) - 1 :]
        is_relaunch = own == sys.argv[1:] and all(word.startswith("hydra.") for word in added)
        return added if is_relaunch and any(word.startswith("hydra.run.dir=") for word in added) else []

    def start_process(self: Any, args: Any, *positional: Any, **options: Any) -> None:
        if (added := added_overrides(args)) and "LOCAL_RANK" in (options.get("env") or {}):
            overrides = [word for word in added if not word.startswith("hydra.run.dir=")]
            joining = {"order": start["order"], "environment": {}, "report": None, "overrides": overrides}
            args = [*call["python"], *call["script"], *call["arguments"]]
            options.update(env={**options["env"], "LADON_SCRIPT_JOB": wire.dumps(joining)}, cwd=call["cwd"])
        initialize(self, args, *positional, **options)

    subprocess.Popen.__init__ = start_process  # type: ignore[method-assign]


def context_for(composer: Composer, callbacks: Callbacks) -> HydraContext:
    options = {}
    if not IS_HYDRA_1_3:
        policy: Any = sys.modules["hydra._internal.execution_policy"]
        options["execution_whitelist"] = policy._get_active_execution_whitelist()
    return HydraContext(config_loader=composer.hydra.config_loader, callbacks=callbacks, **options)


def call_function(function: Callable[[Any], Any], composer: Composer, order: Message) -> Any:
    job = order["job"]
    config = composer.compose(job)
    name_folder(config, order["folder"], order["sweep_folder"])
    is_single = config.hydra.mode == RunMode.RUN
    utils.configure_log(config.hydra.hydra_logging, config.hydra.verbose)
    callbacks = Callbacks(config)
    if is_single:
        callbacks.on_run_start(config=config, config_name=job["config_name"])
    require_same(order["config"], job_values(config))  # After the callbacks, which may have edited the config.
    outcome = utils.run_job(
        task_function=function,
        config=config,
        job_dir_key="hydra.runtime.output_dir",
        job_subdir_key=None,
        hydra_context=context_for(composer, callbacks),
    )
    if is_single:
        callbacks.on_run_end(config=config, config_name=job["config_name"], job_return=outcome)
    return outcome.return_value


def run_order(function: Callable[[Any], Any], composer: Composer, start: Message) -> None:
    """Returns if the script is to go on after `main()`. The sweep's own process does that for all of its jobs."""
    with open(start["order"], "rb") as file:
        order = wire.loads(file.read())
    order["job"]["overrides"] += [[line] for line in start.get("overrides", [])]
    route_own_ranks(order["call"], start)
    owner = os.getpid()

    def report(message: Message) -> None:
        if start["report"] is not None and os.getpid() == owner:
            with open(start["report"], "w", encoding="utf-8") as file:
                file.write(wire.dumps(message))

    def call_and_report() -> None:
        try:
            report({"value": as_result(call_function(function, composer, order))})
        except ConfigDiffers as difference:
            report({"difference": str(difference), "key": difference.key})
            sys.exit(2 if start["report"] is not None else f"error: {difference.key}: {difference}")
        except Exception as error:
            lines = "".join(traceback.format_exception_only(error)).strip().splitlines()
            report({"error": lines[0].encode(errors="replace").decode()})
            raise

    run_and_report(call_and_report)
    if order["sweep_folder"] is not None:
        sys.exit(0)
