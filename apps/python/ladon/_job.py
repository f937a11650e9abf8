"""What the code of a running job can tell ladon, and ask it."""

from __future__ import annotations

import operator
import os
import signal
import sys

from ladon import _binding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from types import FrameType
    from typing import Any, NoReturn, SupportsFloat, SupportsIndex

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)


def _process_group() -> Any:
    """torch.distributed, if this process is one of its ranks. Otherwise None."""
    distributed = sys.modules.get("torch.distributed")
    return distributed if distributed and distributed.is_available() and distributed.is_initialized() else None


def _is_rank_zero() -> bool:
    if group := _process_group():
        return bool(group.get_rank() == 0)
    # The ranks that Lightning starts have only the last two.
    return all(os.environ.get(name, "0") == "0" for name in ("RANK", "LOCAL_RANK", "NODE_RANK"))


def _number(name: object, value: Any) -> float:
    if not isinstance(name, str) or name in ("", "step"):
        raise ValueError(f"expected a metric's name other than 'step', found {name!r}")
    try:
        # float() would also read a string, and it warns of a tensor that has a gradient.
        return float((value.item() if hasattr(value, "item") else value).__float__())
    except (AttributeError, RuntimeError, TypeError, ValueError):
        raise TypeError(f"{name}: expected one number, found {value!r}") from None


def log_metrics(step: SupportsIndex, metrics: Mapping[str, SupportsFloat]) -> None:
    """Adds a row to the job's metrics.csv, which its curves, its loggers and the pruner read.

    Consecutive calls with the same step fill one row. The first call of a resumed job drops the old rows from that step
    on. Outside a job, and on all ranks but 0, it only checks its arguments.
    """
    if not hasattr(metrics, "items"):
        raise TypeError(f"expected a step and then a mapping of metrics, found {step!r} and {metrics!r}")
    step = operator.index(step)
    if abs(step) >= 2**63:
        raise ValueError(f"expected a step of at most 64 bits, found {step}")
    numbers = {name: _number(name, value) for name, value in metrics.items()}
    folder = os.environ.get("LADON_OUTPUT_DIR")
    if folder and numbers and _is_rank_zero():
        _binding.call("log_metrics", file=os.path.join(folder, "metrics.csv"), step=step, metrics=numbers)


class _StopRequest:
    """Notes a stop signal instead of letting it end the process."""

    def __init__(self) -> None:
        self.received = 0
        self.agreed = 0
        self._replaced: dict[int, Any] = {}
        os.register_at_fork(after_in_child=self._stop_listening)

    def listen(self) -> None:
        """Repeatable, since Lightning, for one, puts the earlier handlers back when a fit ends."""
        for number in _STOP_SIGNALS:
            handler = signal.getsignal(number)
            # A handler that is newer than this one may call it, so it must not be called in turn.
            is_older = number not in self._replaced or handler == self._replaced[number]
            if is_older and (callable(handler) or handler == signal.SIG_DFL):
                self._replace(number)

    def _replace(self, number: int) -> None:
        try:
            self._replaced[number] = signal.signal(number, self._note)
        except ValueError:
            raise _binding.Error("the first call of should_stop() must come from the main thread") from None

    def _note(self, number: int, frame: FrameType | None) -> None:
        self.received = self.received or number
        earlier = self._replaced[number]
        if callable(earlier) and earlier is not signal.default_int_handler:
            earlier(number, frame)

    def _stop_listening(self) -> None:
        """A forked worker never asks, and its parent must be able to end it."""
        for number, earlier in self._replaced.items():
            if signal.getsignal(number) == self._note:
                signal.signal(number, earlier)
        self._replaced.clear()


_request = _StopRequest()


def should_stop() -> bool:
    """Whether the job has been asked to stop: by Ctrl-C, the pruner, a time limit or the cluster.

        if ladon.should_stop():
            save_checkpoint()
            ladon.stop()

    Before the first call, such a signal ends the job at once. Once torch.distributed is initialised, every rank must
    call this at the same points, and all get the same answer. Outside a job it is False, and changes nothing.
    """
    if "LADON_OUTPUT_DIR" not in os.environ:
        return False
    if not _request.agreed:
        _request.listen()
        received = [_request.received]
        if group := _process_group():
            received *= group.get_world_size()
            group.all_gather_object(received, _request.received)
        _request.agreed = max(received)
    return _request.agreed != 0


def stop() -> NoReturn:
    """Waits for every rank to get here, and ends the job as stopped, by SystemExit. Call it after should_stop()."""
    if not _request.agreed:
        raise _binding.Error("stop() was called, though should_stop() has not held")
    if group := _process_group():
        group.barrier()  # No rank leaves while another still writes its part of the checkpoint.
    sys.exit(128 + _request.agreed)
