"""The results of jobs and sweeps."""

from __future__ import annotations

import os

from ladon import _binding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any


def results(
    folder: str | os.PathLike[str], *more: str | os.PathLike[str], where: Sequence[str] = ()
) -> list[dict[str, Any]]:
    """Returns a row for each job in and below the folders, best first. `pandas.DataFrame` takes the list.

    A row has `job`, `status`, the values in which the jobs differ, the metrics and the absolute `folder`. A metric that
    a job lacks is None. `where` holds conditions as for `--where`, such as "loss<0.5". Nothing is written.
    """
    folders = [os.fspath(each) for each in (folder, *more)]
    reply = _binding.call("results", folders=folders, where=_binding.strings("where", where))
    _binding.warn(reply["warnings"])
    return list(reply["rows"])
