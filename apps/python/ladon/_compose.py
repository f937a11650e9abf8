"""Composing a config in a notebook or a test."""

from __future__ import annotations

import os

from ladon import _binding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from omegaconf import DictConfig


def compose(
    config_dir: str | os.PathLike[str],
    config_name: str | None = None,
    overrides: Sequence[str] = (),
    *,
    version_base: str | None = None,
) -> DictConfig:
    """Returns what `hydra.compose` does: a new DictConfig in struct mode, whose `${...}` are resolved on access.

    `config_dir` may be relative to the working folder, and nothing has to be initialised. Hydra itself composes a
    config that needs Python for that: one that uses an entry of the ConfigStore, for example. Raises ConfigError.
    """
    try:
        from ladon import _installed_hydra, _nodes
    except ModuleNotFoundError as error:
        if error.name not in ("hydra", "omegaconf"):
            raise
        raise ModuleNotFoundError("ladon.compose needs Hydra: pip install hydra-core", name=error.name) from None

    folder, lines = os.fspath(config_dir) or os.curdir, _binding.strings("overrides", overrides)
    if not isinstance(config_name, str | None) or not isinstance(version_base, str | None):
        raise TypeError(f"expected strings as config_name and version_base, found {config_name!r} and {version_base!r}")
    _installed_hydra.register_resolvers()
    plugin_folders = _installed_hydra.plugin_folders()
    if plugin_folders is not None:
        reply = _binding.call(
            "compose",
            folder=folder,
            name=config_name or "",
            overrides=lines,
            version_base=version_base or "",
            plugin_folders=plugin_folders,
            resolvers=_installed_hydra.added_resolvers(),
            stored=_installed_hydra.stored_configs(),
        )
        if reply is not None:
            _binding.warn(reply["warnings"])
            return _nodes.to_config(reply["config"])
    return _installed_hydra.compose(folder, config_name, lines, version_base)
