"""Runs one job's function through Hydra's own `run_job`, in the folder that ladon has taken for it."""

from __future__ import annotations

import copy
import os
import subprocess
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra._internal.utils import run_and_report
from hydra.core import utils
from hydra.types import HydraContext
from omegaconf import DictConfig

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


def as_utf8(text: str) -> str:
    """Text from a file's name may hold bytes that are no UTF-8, and a message to ladon may not."""
    return text.encode(errors="replace").decode()


def summarize(error: BaseException) -> str:
    """One line for the job's status. Hydra's errors, such as those of `instantiate`, go on after a colon."""
    if isinstance(error, SyntaxError):  # Python would start with the place.
        return as_utf8(f"{type(error).__name__}: {error}")
    lines = "".join(traceback.format_exception_only(error)).strip().splitlines()
    return as_utf8(" ".join(line.strip() for line in lines[: 2 if lines[0].endswith(":") else 1]))


def numbers_in(mapping: Mapping[Any, Any], prefix: str = "") -> dict[str, float]:
    numbers = {}
    for key, value in mapping.items():
        if isinstance(value, Mapping):
            numbers.update(numbers_in(value, f"{prefix}{key}/"))
        elif (number := as_number(value)) is not None:
            numbers[as_utf8(f"{prefix}{key}")] = number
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


def run_alone(function: Callable[[Any], Any], composer: Composer, config: DictConfig, order: Message) -> Any:
    """As `python SCRIPT` does, with the callbacks of a run."""

    def check_and_run(**arguments: Any) -> Any:
        require_same(order["config"], job_values(config))  # Only now, since `on_run_start` may edit the config.
        return utils.run_job(**arguments)

    vars(sys.modules["hydra._internal.hydra"]).update(run_job=check_and_run)
    runner = copy.copy(composer.hydra)
    runner.compose_config = lambda **_: config
    return runner.run(config_name=order["job"]["config_name"], task_function=function, overrides=[])


def run_in_sweep(function: Callable[[Any], Any], composer: Composer, config: DictConfig, order: Message) -> Any:
    """As one of Hydra's launchers does."""
    context = {"config_loader": composer.hydra.config_loader, "callbacks": Callbacks(config)}
    if not IS_HYDRA_1_3:
        context["execution_whitelist"] = sys.modules[
            "hydra._internal.execution_policy"
        ]._get_active_execution_whitelist()
    require_same(order["config"], job_values(config))
    return utils.run_job(
        task_function=function,
        config=config,
        job_dir_key="hydra.sweep.dir",
        job_subdir_key="hydra.sweep.subdir",
        hydra_context=HydraContext(**context),
    )


def call_function(function: Callable[[Any], Any], composer: Composer, order: Message) -> Any:
    config = composer.compose(order["job"])
    name_folder(config, order["folder"], order["sweep_folder"])
    utils.configure_log(config.hydra.hydra_logging, config.hydra.verbose)
    run = run_alone if order["sweep_folder"] is None else run_in_sweep
    return run(function, composer, config, order).return_value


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
            report({"error": summarize(error)})
            raise

    run_and_report(call_and_report)
    if order["sweep_folder"] is not None:
        sys.exit(0)
