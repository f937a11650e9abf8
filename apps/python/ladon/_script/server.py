"""Answers ladon's questions while the script waits at its `main()` call. apps/runner/script/script_process.h has the
protocol, and each request is a method here."""

from __future__ import annotations

import importlib.resources
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import hydra.version
from hydra._internal import utils
from hydra._internal.callbacks import Callbacks
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import configure_log, env_override, validate_config_path
from omegaconf import AnyNode, Container, DictConfig, OmegaConf
from omegaconf.basecontainer import BaseContainer
from omegaconf.errors import InterpolationToMissingValueError, MissingMandatoryValue, UnsupportedInterpolationType

from ladon._script import environment, wire
from ladon._script.composer import IS_HYDRA_1_3, Composer, cached_results, job_values, require_same
from ladon._script.entry import Entry
from ladon._script.frozen import plain, stored_configs
from ladon._script.wire import Message

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)


@contextmanager
def held_signals() -> Iterator[list[int]]:
    """Only notes a stop signal, which the terminal or a cluster sends to every process. ladon decides what stops."""
    noted: list[int] = []
    numbers = STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: signal.getsignal(number) for number in numbers if signal.getsignal(number) is not None}
    for number in handlers:
        signal.signal(number, lambda number, _: noted.append(number))
    try:
        yield noted
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def describe_error(error: BaseException) -> Message:
    """Hydra wraps OmegaConf's errors, often with no text of its own."""
    causes = [cause for cause in (error, error.__cause__ or error.__context__) if cause is not None]
    lines = [line.strip() for cause in causes for line in str(cause).splitlines() if line.strip()]
    lines = [line for line in dict.fromkeys(lines) if not line.startswith(("full_key:", "reference_type=", "object_"))]
    keys = [getattr(cause, "full_key", None) or getattr(cause, "key", None) for cause in causes]
    return {"lines": lines or [repr(error)], "key": next((key for key in keys if isinstance(key, str)), "")}


def unresolvable(node: Container) -> Iterator[Message]:
    """Each reference that fails, as the function would read it. The function may still fill in a `???`."""
    for key in node.keys() if isinstance(node, DictConfig) else range(len(node)):
        child: Any = node._get_node(key)
        is_settings = key == "hydra" and node._get_parent() is None
        if child._is_interpolation():
            try:
                node[key]
            except (InterpolationToMissingValueError, MissingMandatoryValue):
                continue
            except Exception as error:
                # The function may also register a resolver before it reads the value.
                is_certain = not isinstance(error, UnsupportedInterpolationType)
                yield describe_error(error) | {"key": node._get_full_key(key), "is_certain": is_certain}
        elif isinstance(child, Container) and not (child._is_none() or child._is_missing() or is_settings):
            yield from unresolvable(child)


def expand_aliases(overrides: list[str], search_path: Any, config_name: str | None) -> list[str]:
    if IS_HYDRA_1_3 or not overrides:
        return overrides
    try:
        aliases = ConfigLoaderImpl(search_path).get_override_aliases(config_name)
    except Exception:  # The fault comes again when the job is composed, with its place in the file.
        return overrides
    return [aliases.expand(override) for override in overrides]


class Server:
    def __init__(self, entry: Entry, composer: Composer, first_environment: dict[str, str]) -> None:
        self._entry = entry
        self._composer = composer
        self._first_environment = first_environment
        self._sweep: Any = None

    def serve(self, channel_number: int) -> Message | None:
        """Returns the job that this process is to run, or None if the script is to go on after `main()`."""
        with socket.socket(fileno=channel_number) as channel, held_signals() as noted:
            while (request := self._answer_next(channel))["name"] not in ("run", "return", "exit"):
                pass
        if request["name"] == "exit":
            sys.exit(0)
        if request["name"] == "return":
            return None
        environment.change(request["environment"])
        for number in noted[:1]:
            signal.raise_signal(number)
        return request

    def _answer_next(self, channel: socket.socket) -> Message:
        _, descriptors, _, _ = socket.recv_fds(channel, 1, 1)
        if not descriptors:
            return {"name": "exit"}
        with socket.socket(fileno=descriptors[0]) as connection, connection.makefile("rb") as lines:
            line = lines.readline()
            if not line.endswith(b"\n"):
                return {"name": "none"}  # A job was killed while it asked.
            request: Message = wire.loads(line)
            try:
                answer = wire.dumps({"value": getattr(self, "on_" + request["name"], lambda _: None)(request)})
            except Exception as error:
                answer = wire.dumps({"error": describe_error(error)})
            # What the script has printed so far comes before what ladon prints next.
            for stream in (sys.stdout, sys.stderr):
                with suppress(OSError, ValueError):
                    stream.flush()
            with suppress(OSError):
                connection.sendall(answer.encode() + b"\n")
        return request

    def on_greet(self, _: Message) -> Message:
        """What the script has done to its process before `main()`, as with `load_dotenv` or `sys.argv.append`."""
        return {
            "arguments": self._entry.arguments,
            "cwd": os.getcwd(),
            "environment": environment.changes_since(self._first_environment),
            "resolvers": list(BaseContainer._resolvers),
            "hydra_version": hydra.__version__,
        }

    def on_describe(self, flags: Message) -> Message:
        """Where Hydra would look for configs, and what it would find in the ConfigStore."""
        config_path = self._entry.config_path if flags["config_path"] is None else flags["config_path"]
        validate_config_path(config_path)
        file, module = utils.detect_calling_file_or_module_from_task_function(self._entry.function)
        if file is None and module is None:
            file = sys.modules["__main__"].__file__
        search_path = utils.create_automatic_config_search_path(file, module, config_path)
        if flags["config_dir"] is not None:
            url = "file://" + os.path.abspath(flags["config_dir"])
            search_path.prepend("command-line", url, SearchPathQuery(provider="schema"))
        config_name = self._entry.config_name if flags["config_name"] is None else flags["config_name"]
        return {
            "overrides": expand_aliases(flags["overrides"], search_path, config_name),
            "job_name": utils.detect_task_name(file, module),
            "config_name": config_name,
            "version_base": str(hydra.version.getbase()),
            "search_path": [{"provider": entry.provider, "url": entry.path} for entry in search_path.get_path()],
            "store": {path: {"content": plain(each.node), "package": each.package} for path, each in stored_configs()},
        }

    def on_find_package(self, request: Message) -> str | None:
        try:
            files = importlib.resources.files(request["package"].replace("/", ".").strip("."))
        except (ImportError, TypeError, ValueError):
            return None
        # A namespace package has no one folder of its own.
        return next((os.path.dirname(str(file)) for file in files.iterdir()), None)

    def on_compose(self, request: Message) -> Message:
        return job_values(self._composer.compose(request["job"]))

    def on_check(self, request: Message) -> list[Message]:
        config = self._composer.compose(request["job"])
        require_same(request["config"], job_values(config))
        with env_override(config.hydra.job.env_set):
            return list(unresolvable(config))

    def on_resolve(self, request: Message) -> Message:
        """The value of `text`, which stands below `parent` in a job's config, or else in the partial `tree`."""
        config = self._composer.compose(request["job"]) if "job" in request else OmegaConf.create(request["tree"])
        parent: Any = config
        for step in request["parent"]:
            child = parent._get_node(step, validate_access=False)
            parent = child if isinstance(child, Container) else config  # Hydra's config lacks ladon's node.
        node = AnyNode(request["text"], key=request["key"], parent=parent)._dereference_node()
        value = OmegaConf.to_container(node, resolve=True) if isinstance(node, Container) else node._value()
        return {"value": plain(value), "cache": cached_results(config)}

    def on_multirun_start(self, request: Message) -> None:
        config = self._composer.compose(request["job"])
        configure_log(config.hydra.hydra_logging, config.hydra.verbose)
        self._sweep = Callbacks(config), config
        self._sweep[0].on_multirun_start(config=config, config_name=request["job"]["config_name"])

    def on_multirun_end(self, _: Message) -> None:
        callbacks, config = self._sweep
        HydraConfig.instance().set_config(config)
        callbacks.on_multirun_end(config=config, config_name=config.hydra.job.config_name)
