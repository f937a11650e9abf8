"""The variables that a script sets before its `main()` call.

ladon takes them on, since the config may read them, and so each further Python inherits them. That Python runs the same
code again, so it first undoes them. Otherwise `os.environ["FLAGS"] += " -x"` would count twice.
"""

from __future__ import annotations

import os
from collections.abc import Mapping

from ladon._script import wire

_RECORD = "LADON_SCRIPT_CHANGES"


def change(changes: Mapping[str, str | None]) -> None:
    for name, value in changes.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def changes_since(before: Mapping[str, str]) -> dict[str, str | None]:
    """What ladon is to take on, with the record that `undo_inherited_changes` reads. None stands for a removal."""
    names = sorted(name for name in {*before, *os.environ} if before.get(name) != os.environ.get(name))
    record = {name: [before.get(name), os.environ.get(name)] for name in names}
    return {name: os.environ.get(name) for name in names} | {_RECORD: wire.dumps(record) if record else None}


def undo_inherited_changes() -> None:
    """A variable that ladon or a launcher has set since then stays as it is."""
    record = wire.loads(os.environ.pop(_RECORD, "null")) or {}
    change({name: before for name, (before, after) in record.items() if os.environ.get(name) == after})
