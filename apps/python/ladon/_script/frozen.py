"""Gives Hydra the configs as ladon has read them, whatever has happened to the files and to the code since."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from pathlib import PurePath
from typing import Any

from hydra._internal.sources_registry import SourcesRegistry
from hydra.core.config_store import ConfigStore
from hydra.core.object_type import ObjectType
from hydra.plugins.config_source import ConfigResult
from omegaconf import OmegaConf, read_write

from ladon._script.wire import Message

BUILT_IN = "pkg://hydra.conf"


def plain(value: Any) -> Any:
    """A config as it is written, in the types that ladon has."""
    if OmegaConf.is_config(value):
        return plain(OmegaConf.to_container(value, resolve=False))
    if isinstance(value, dict):
        return {plain(key): plain(child) for key, child in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(element) for element in value]
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, PurePath):
        return str(value)
    if value is None or isinstance(value, (bool, int, float, str, bytes)):
        return value
    # The default text of an object has its address, which differs in each process.
    text = str(value)
    return f"<{type(value).__qualname__}>" if " at 0x" in text else text


def is_same(left: Any, right: Any) -> bool:
    """For plain values. 1, 1.0 and True differ, and NaN equals NaN."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(is_same(child, right[key]) for key, child in left.items())
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(is_same, left, right))
    return type(left) is type(right) and (left == right or (left != left and right != right))


def stored_configs(folder: dict[str, Any] | None = None, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The ConfigStore's entries with their paths, except for Hydra's own."""
    for name, entry in (ConfigStore.instance().repo if folder is None else folder).items():
        if isinstance(entry, dict):
            yield from stored_configs(entry, f"{prefix}{name}/")
        elif entry.provider != "hydra" and name != "_dummy_empty_config_.yaml":
            yield prefix + name, entry


def restore_values(node: Any, present: Any, recorded: Any) -> None:
    """Gives a stored config the values that it had. Its dataclasses stay, and so does a field that has come since."""
    if not isinstance(present, dict) or not isinstance(recorded, dict):
        return
    for key in present.keys() & recorded.keys():
        if isinstance(present[key], dict) and isinstance(recorded[key], dict):
            restore_values(node[key], present[key], recorded[key])
        elif not is_same(present[key], recorded[key]):
            with read_write(node):
                node[key] = recorded[key]


def restore_store(tree: Message) -> None:
    for path, entry in stored_configs():
        if path in tree["store"]:
            restore_values(entry.node, plain(entry.node), tree["store"][path]["content"])
    # ladon runs the launcher and the sweeper itself, so their plugins need not be installed.
    for path, content in tree["stand_ins"].items():
        group, _, name = path.rpartition("/")
        ConfigStore.instance().store(name=name, node=content, group=group, provider="ladon")


class FrozenSource:
    """Replaces what a source of Hydra's reads from the disk. Its path and provider stay, for hydra.runtime."""

    tree: Message

    def __init__(self, provider: str, path: str) -> None:
        super().__init__(provider, path)  # type: ignore[call-arg]
        self.url = path if "://" in path else "file://" + path

    def _identity(self: Any, config_path: str) -> str:
        return f"{self.url}/{self._normalize_file_name(config_path)}"

    def available(self) -> bool:
        return True

    def is_config(self, config_path: str) -> bool:
        return self._identity(config_path) in self.tree["files"]

    def is_group(self, config_path: str) -> bool:
        prefix = f"{self.url}/{config_path}".rstrip("/") + "/"
        return config_path in self.tree["groups"] or any(name.startswith(prefix) for name in self.tree["files"])

    def load_config(self: Any, config_path: str) -> ConfigResult:
        text = self.tree["files"][self._identity(config_path)]
        return ConfigResult(
            config=OmegaConf.load(io.StringIO(text)),
            path=self.full_path(),
            provider=self.provider,
            header=self._get_header_dict(text),
        )

    def list(self, config_path: str, results_filter: ObjectType | None) -> Any:
        prefix = f"{self.url}/{config_path}".rstrip("/") + "/"
        names = {name.removeprefix(prefix) for name in self.tree["files"] if name.startswith(prefix)}
        groups = {name.partition("/")[0] for name in names if "/" in name}
        configs = {name.rpartition(".")[0] for name in names if "/" not in name}
        return sorted({ObjectType.GROUP: groups, ObjectType.CONFIG: configs, None: groups | configs}[results_filter])


@contextmanager
def frozen_sources(tree: Message) -> Iterator[None]:
    """A config loader that is made and used within this block reads `tree` instead of folders and packages."""

    def frozen_type(real: Any) -> Any:
        frozen = type(real.__name__, (FrozenSource, real), {"tree": tree})
        return lambda provider, path: (real if path == BUILT_IN else frozen)(provider, path)

    types = SourcesRegistry.instance().types
    real_types = {scheme: types[scheme] for scheme in ("file", "pkg")}
    types.update({scheme: frozen_type(real) for scheme, real in real_types.items()})
    try:
        yield
    finally:
        types.update(real_types)
