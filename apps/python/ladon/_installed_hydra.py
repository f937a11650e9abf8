"""What this process has added to Hydra, which `ladon.compose` must take into account."""

import copy
import importlib.resources
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.singleton import Singleton
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from hydra.version import VersionBase
from omegaconf import DictConfig, OmegaConf
from omegaconf.basecontainer import BaseContainer
from omegaconf.errors import OmegaConfBaseException

from ladon._binding import ConfigError

_ALSO_IN_LADON = {"hydra", "now"} | {
    f"oc.{name}" for name in ("create", "decode", "deprecated", "dict.keys", "dict.values", "env", "select")
}


def register_resolvers() -> None:
    """Registers Hydra's resolvers, such as `now`, unless that has been done."""
    if not OmegaConf.has_resolver("python_version"):
        setup_globals()


def added_resolvers() -> list[str]:
    """The names of the registered resolvers, without those that ladon has too."""
    return [name for name in BaseContainer._resolvers if name not in _ALSO_IN_LADON]


def plugin_folders() -> list[str] | None:
    """The folders that search-path plugins add after the user's. None if they do anything else."""
    path = create_config_search_path("main").get_path()
    if [entry.provider for entry in (*path[:2], path[-1])] != ["hydra", "main", "schema"]:
        return None
    folders = [_folder_of(entry.path) for entry in path[2:-1]]
    return [str(folder) for folder in folders] if all(folders) else None


def _folder_of(url: str) -> Path | None:
    scheme, _, place = url.rpartition("://")
    try:
        found = importlib.resources.files(place) if scheme == "pkg" else Path(place) if scheme in ("", "file") else None
    except (ImportError, TypeError):
        return None
    return found if isinstance(found, Path) and found.is_dir() else None


def stored_configs() -> list[str]:
    """The paths of the ConfigStore's entries, such as "db/mysql.yaml", without Hydra's own."""

    def below(group: dict[str, Any], prefix: str) -> Iterator[str]:
        for name, entry in group.items():
            if isinstance(entry, dict):
                yield from below(entry, f"{prefix}{name}/")
            elif entry.provider != "hydra":
                yield prefix + name

    return list(below(ConfigStore.instance().repo, ""))


def compose(folder: str, name: str | None, overrides: list[str], version_base: str | None) -> DictConfig:
    """Composes with Hydra itself, and leaves its state as it was, which may be that of a running job."""
    saved = {kind: copy.copy(kind.instance()) for kind in (GlobalHydra, VersionBase)}
    # Hydra 1.3 warns without this argument, and 1.4 warns of it.
    base = {"version_base": version_base} if version_base or hydra.__version__.startswith("1.3.") else {}
    try:
        GlobalHydra.instance().clear()
        with hydra.initialize_config_dir(os.path.abspath(folder), **base):
            return hydra.compose(name, overrides)
    except (HydraException, OmegaConfBaseException) as error:
        raise ConfigError(str(error) or str(error.__cause__)) from error
    finally:
        Singleton._instances.update(saved)
