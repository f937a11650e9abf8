"""The script's side of `python -m ladon SCRIPT`. The other side is apps/runner/script.

The script runs as Python would run it, up to the call of its `@hydra.main` function. There this process either answers
ladon's questions (server.py), or runs one job (job.py). Hydra is imported only once `sys.path` is the script's.
"""

from __future__ import annotations

import builtins
import os
import runpy
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import NoReturn

from ladon._script import environment, wire


def run(script: list[str], arguments: list[str], working_folder: str | None) -> None:
    """Runs a file, or `["-m", MODULE]`. `working_folder` is what `python -m` had put first on `sys.path`."""
    channel = os.environ.pop("LADON_SCRIPT_CHANNEL", None)
    start = wire.loads(os.environ.pop("LADON_SCRIPT_JOB", "null"))
    if start is not None:
        environment.change(start["environment"])
        # The output goes to a log, which is read while the job runs, and after it was killed.
        sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    environment.undo_inherited_changes()
    is_module = len(script) == 2
    if not is_module and not os.path.isfile(script[0]):
        refuse(f"there is no script '{script[0]}'", "for a module, write: python -m ladon -m MODULE")
    if working_folder is not None:
        sys.path.insert(0, working_folder if is_module else os.path.dirname(os.path.realpath(script[0])))
    sys.argv[:] = [script[0], *arguments]

    require_hydra()
    from ladon._script.entry import Interception

    interception = Interception(int(channel) if channel is not None else None, start)
    try:
        run_as_main(script[-1], is_module)
    except (Exception, KeyboardInterrupt) as error:
        print_traceback(error)
        sys.exit(130 if isinstance(error, KeyboardInterrupt) else 1)
    if start is not None and not interception.has_happened:
        sys.exit(f"error: '{script[-1]}' has ended without calling its @hydra.main function")


def refuse(message: str, note: str) -> NoReturn:
    print(f"error: {message}\n  {note}", file=sys.stderr)
    sys.exit(2)


def require_hydra() -> None:
    advice = f"install it with: {sys.executable} -m pip install --upgrade hydra-core"
    try:
        import hydra
    except ModuleNotFoundError as error:
        if error.name != "hydra":
            raise
        refuse("a script needs its own Hydra, and this Python has none", advice)
    version = getattr(hydra, "__version__", None)
    if version is None or not hasattr(hydra, "main"):
        refuse(f"the module 'hydra' is not Hydra: it comes from {hydra.__file__ or [*hydra.__path__][0]}", advice)
    if [int(part) for part in version.split(".")[:2]] < [1, 3]:
        refuse(f"a script needs Hydra 1.3 or later, and this Python has {version}", advice)


def run_as_main(name: str, is_module: bool) -> None:
    """The script stays `__main__` until Python exits, since pickle and multiprocessing look for its classes there."""
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(__builtins__=builtins, __annotations__={})
    if is_module:
        runpy._run_module_as_main(name)  # type: ignore[attr-defined]
        return
    file = os.path.join(os.getcwd(), name)
    loader = SourceFileLoader("__main__", file)
    vars(main).update(__file__=file, __cached__=None, __loader__=loader)
    exec(compile(loader.get_data(file), file, "exec", dont_inherit=True), vars(main))


def print_traceback(error: BaseException) -> None:
    """As Python does for an exception that nothing has caught, without the frames that started the script."""
    frames = error.__traceback__
    while frames is not None and frames.tb_frame.f_globals["__name__"] in (__name__, "runpy"):
        frames = frames.tb_next
    sys.excepthook(type(error), error.with_traceback(frames), frames)
