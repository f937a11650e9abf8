"""Takes over at the point where Hydra would read the command line and run the function."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import hydra._internal.utils

from ladon._script import wire


@dataclass
class Entry:
    """What the script has given to `@hydra.main`, and the command line that Hydra would read."""

    function: Callable[[Any], Any]
    config_path: str | None
    config_name: str | None
    arguments: list[str]


class NoParser(argparse.ArgumentParser):
    """Hydra's own parser would refuse ladon's flags."""

    def parse_args(self, *_: Any, **__: Any) -> Any:
        return argparse.Namespace(experimental_rerun=None)

    parse_intermixed_args = parse_args


def tolerant_parser(make: Callable[[], Any] = hydra._internal.utils.get_args_parser) -> Any:
    """Hydra's parser, for a script that reads the command line with it before `main()`. It skips ladon's flags."""
    parser = make()
    parse = parser.parse_known_args
    parser.parse_args = parser.parse_intermixed_args = lambda *given, **named: parse(*given, **named)[0]
    return parser


class Interception:
    """Replaces the function behind `@hydra.main`, so that the decorator and whatever wraps it stay as they are.

    `channel` is the socket on which ladon asks; without one, `start` names the job to run.
    """

    def __init__(self, channel: int | None, start: wire.Message | None) -> None:
        self.has_happened = False
        self._channel = channel
        self._start = start
        self._environment = dict(os.environ)
        if channel is not None:
            os.set_inheritable(channel, False)
        decorator = sys.modules["hydra.main"]
        vars(decorator).update(get_args_parser=NoParser, _run_hydra=self._take_over)
        vars(hydra._internal.utils).update(get_args_parser=tolerant_parser, _run_hydra=self._take_over)

    def _take_over(
        self,
        args: object,
        args_parser: object,
        task_function: Callable[[Any], Any],
        config_path: str | None,
        config_name: str | None,
        caller_stack_depth: int = 2,
    ) -> None:
        if self.has_happened:
            sys.exit("error: the script calls a second @hydra.main function, and ladon runs only one")
        self.has_happened = True
        from hydra.core.global_hydra import GlobalHydra

        from ladon._script.composer import Composer
        from ladon._script.job import run_order

        # A framework's own decorator may have parsed the command line itself, and added overrides.
        added = [line for line in getattr(args, "overrides", []) if line not in sys.argv[1:]]
        entry = Entry(task_function, config_path, config_name, [*sys.argv[1:], *added])
        composer = Composer()
        try:
            start = self._start
            if self._channel is not None:
                from ladon._script.server import Server

                start = Server(entry, composer, self._environment).serve(self._channel)
            if start is not None:
                run_order(entry.function, composer, start)
        finally:
            GlobalHydra.instance().clear()
