"""Has the script's own Hydra compose a job that ladon describes. Script::describe_job says what is in a `job`."""

from __future__ import annotations

import os
from datetime import datetime
from typing import Any

import hydra
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_search_path_impl import ConfigSearchPathImpl
from hydra._internal.hydra import Hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.plugins import Plugins
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, flag_override
from omegaconf.errors import OmegaConfBaseException

from ladon._script.frozen import frozen_sources, is_same, plain, restore_store
from ladon._script.wire import Message

IS_HYDRA_1_3 = hydra.__version__.startswith("1.3.")


class ConfigDiffers(Exception):
    """Hydra's config is not the one that ladon has for the job."""

    def __init__(self, key: str, recorded: str, composed: str) -> None:
        super().__init__(f"ladon has {recorded} here, but the script's Hydra {hydra.__version__} has {composed}")
        self.key = key


def job_values(config: DictConfig) -> Message:
    return {key: value for key, value in plain(config).items() if key != "hydra"}


def require_same(recorded: Any, composed: Any, key: str = "") -> None:
    if is_same(recorded, composed):
        return
    if not isinstance(recorded, dict) or not isinstance(composed, dict):
        raise ConfigDiffers(key, repr(recorded), repr(composed))
    for name in [*recorded, *composed]:
        child = f"{key}.{name}" if key else str(name)
        if name not in composed:
            raise ConfigDiffers(child, repr(recorded[name]), "no such key")
        if name not in recorded:
            raise ConfigDiffers(child, "no such key", repr(composed[name]))
        require_same(recorded[name], composed[name], child)


def spell_for_hydra(spellings: list[str]) -> str:
    """An override as it was written, or if only ladon's grammar has that, in the other spelling that ladon gives."""
    if len(spellings) > 1:
        try:
            OverridesParser.create().parse_override(spellings[0])
        except Exception:  # Hydra has no one class for what its lexer, its parser and its functions raise.
            return spellings[1]
    return spellings[0]


def cached_results(config: DictConfig) -> list[Any]:
    """What the resolvers with `use_cache` have returned, so that another process gets the same."""
    return [
        [resolver, list(arguments), result]
        for resolver, results in OmegaConf.get_cache(config).items()
        for arguments, result in results.items()
        if resolver != "now" and isinstance(result, (bool, int, float, str))
    ]


class Composer:
    def __init__(self) -> None:
        self.hydra: Any = None
        self._last: tuple[object, DictConfig] | None = None

    def compose(self, job: Message) -> DictConfig:
        """The whole config, with the `hydra` node as the job will see it. HydraConfig is set to it."""
        if self.hydra is None:
            Plugins.instance()  # Finding the plugins registers the kinds of sources.
            GlobalHydra.instance().clear()
            self.hydra = Hydra.create_main_hydra2(job["job_name"], self._search_path(job))
        self._stop_clock(job["now"])
        request = (job["overrides"], job["is_sweep"])
        if self._last is None or self._last[0] != request:
            self._last = (request, self._load(job))
        config = self._last[1]
        self._place(config, job)
        return config

    @staticmethod
    def _search_path(job: Message) -> Any:
        search_path = ConfigSearchPathImpl()
        for entry in job["search_path"]:
            search_path.append(entry["provider"], entry["url"])
        return search_path

    @staticmethod
    def _stop_clock(microseconds: int) -> None:
        """`${now:...}` is the time at which ladon has named the folders, also in a job that starts days later."""
        now = datetime.fromtimestamp(microseconds // 10**6).replace(microsecond=microseconds % 10**6)
        register: Any = getattr(OmegaConf, "register_new_resolver" if IS_HYDRA_1_3 else "register_resolver")
        register("now", lambda pattern: now.strftime(pattern), use_cache=True, replace=True)

    def _load(self, job: Message) -> DictConfig:
        lines = [spell_for_hydra(spellings) for spellings in job["overrides"]]
        if not IS_HYDRA_1_3 and "hydra.mode=RUN" in lines:
            lines.remove("hydra.mode=RUN")  # Only Hydra 1.3 lists this among the overrides of every run.
        restore_store(job["tree"])
        with frozen_sources(job["tree"]):
            config: DictConfig = ConfigLoaderImpl(self._search_path(job)).load_configuration(
                job["config_name"],
                lines,
                RunMode.MULTIRUN if job["is_sweep"] else RunMode.RUN,
                validate_sweep_overrides=False,
            )
        with flag_override(config, ["struct", "readonly"], False):
            config.pop("ladon", None)
        config.hydra.mode = config.hydra.mode or RunMode.RUN
        return config

    @staticmethod
    def _place(config: DictConfig, job: Message) -> None:
        """Fills in what only ladon knows: the job's number and folders, and what resolvers have returned so far."""
        cache = OmegaConf.get_cache(config)
        cache.clear()
        for resolver, arguments, result in job["cache"]:
            cache[resolver][tuple(arguments)] = result
        OmegaConf.set_readonly(config.hydra, False)
        for key, value in job["settings"].items():
            OmegaConf.update(config, key, value)
        HydraConfig.instance().set_config(config)


def name_folder(config: DictConfig, folder: str, sweep_folder: str | None) -> None:
    """Makes hydra.run.dir or hydra.sweep name the job's real folder, which may have got a suffix, or have moved."""

    def literal(path: str) -> str:
        return path.replace("${", "\\${")

    def names_folder(*keys: str) -> bool:
        try:
            return os.path.abspath(os.path.join(*(str(OmegaConf.select(config, key)) for key in keys))) == folder
        except OmegaConfBaseException:  # The name may use a resolver that only ladon has.
            return False

    with flag_override(config.hydra, "readonly", False):
        if sweep_folder is None and not names_folder("hydra.run.dir"):
            config.hydra.run.dir = literal(folder)
        if sweep_folder is not None and not names_folder("hydra.sweep.dir", "hydra.sweep.subdir"):
            config.hydra.sweep.dir = literal(sweep_folder)
            config.hydra.sweep.subdir = literal(os.path.relpath(folder, sweep_folder))
