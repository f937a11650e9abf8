"""Hands one job's rows to the official wandb client. ladon embeds this file, and runs it beside the job.

Standard input is a file that grows, with a JSON object on each line:

    {"id": ..., "project": ..., "config": ...}   first, the arguments of wandb.init
    {"row": {"_step": 3, "loss": 0.5}}           a row, which replaces the one before if it has the same step
    {"outcome": "finished", "results": {...}}    last

Lines of output that start with NOTE or WARNING go to the job's log. The exit status is 0 once the client has sent
all. Otherwise a line that starts with FAILED says why it has not.
"""

import json
import os
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any

POLL_S = 0.1
RETRY_S = 10.0
SILENCE_S = 10.0


def say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def follow() -> Iterator[Any]:
    """Yields the input's objects without end, and None whenever it has caught up with the writer."""
    line = b""
    while True:
        line += sys.stdin.buffer.readline()
        if line.endswith(b"\n"):
            yield json.loads(line.decode(errors="replace"))
            line = b""
        else:
            yield None
            time.sleep(POLL_S)


def connect(arguments: dict[str, Any]) -> Any:
    """Starts or resumes the run, and waits for the server as long as that takes."""
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    os.environ.pop("WANDB_SERVICE", None)  # The service of a Python program that started ladon would outlive a kill.
    try:
        import wandb  # type: ignore[import-not-found]
    except ImportError as error:
        sys.exit(f"FAILED {sys.executable} cannot import the client ({error}); `pip install wandb` installs it")

    mode = wandb.setup().settings.mode
    if mode in ("offline", "dryrun", "disabled"):
        sys.exit(f"FAILED WANDB_MODE or the client's settings file sets its mode to {mode}")
    # Left alone, the client also uploads the code, the git state, the command line and what it learns of the machine.
    settings = wandb.Settings(
        console="off",
        disable_code=True,
        disable_git=True,
        disable_job_creation=True,
        program="ladon",
        save_code=False,
        x_disable_machine_info=True,
        x_disable_meta=True,
        x_disable_stats=True,
        x_save_requirements=False,
    )
    folder = os.path.dirname(os.path.abspath(__file__))
    silence = threading.Timer(SILENCE_S, say, ["WARNING The server does not answer. The rows are kept until it does"])
    silence.start()
    try:
        while True:
            try:
                return wandb.init(**arguments, dir=folder, resume="allow", allow_val_change=True, settings=settings)
            except wandb.errors.CommError as error:
                silence.cancel()
                say(f"WARNING The client cannot start the run, and tries again: {one_line(error)}")
                time.sleep(RETRY_S)
    finally:
        silence.cancel()


def one_line(error: Exception) -> str:
    return " ".join(str(error).split())


def relay() -> None:
    messages = follow()
    run = connect(next(filter(None, messages)))
    say(f"NOTE The run is live at {run.url}")
    if run.resumed:
        run.log({}, commit=False)  # Until something is logged, the step of a resumed run is 0 in wandb 0.32.
    next_step = run.step
    if next_step > 0:
        say(f"NOTE The server has the rows up to step {next_step - 1}, and keeps them even if the job repeats a step")

    # The server takes one row for a step and never changes it, so a row is held until the job has left its step.
    held: dict[str, Any] = {}
    is_shown = True
    highest_step = -1

    def send_held() -> None:
        nonlocal next_step
        if held and held["_step"] >= next_step:
            next_step = held["_step"] + 1
            run.log(values(held), step=held["_step"], commit=True)

    for message in messages:
        if message is None:
            if not is_shown and held["_step"] >= next_step:
                run.summary.update(values(held))
            is_shown = True
        elif "row" in message:
            row = message["row"]
            row["_step"] = int(row["_step"])
            if row["_step"] != held.get("_step"):
                send_held()
                if row["_step"] <= highest_step:
                    say("WARNING The server takes only rising steps from 0 on, and misses the rows of other steps")
                highest_step = max(highest_step, row["_step"])
            held, is_shown = row, False
        else:
            send_held()
            run.summary.update(message["results"])
            if message["outcome"] == "stopped":
                run.mark_preempting()
            run.finish(exit_code=0 if message["outcome"] == "finished" else 1)
            return


def values(row: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if name != "_step"}


if __name__ == "__main__":
    try:
        relay()
    except Exception as error:
        sys.exit(f"FAILED the client says: {one_line(error)}")
