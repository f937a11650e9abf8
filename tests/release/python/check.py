"""Checks an installed package, after train.py's search."""

from pathlib import Path

import ladon

assert Path(ladon.__file__).with_name("py.typed").exists()
assert ladon.compose(".", "config", ["+twice=${rate}"]).twice == 0.5
rows = ladon.results("sweep")
assert len(rows) == 3, rows
for row in rows:
    assert row["objective"] == row["rate"], row
    assert Path(row["folder"], "metrics.csv").read_text() == f"step,objective\n1,{row['rate']}\n"
try:
    ladon.compose(".", "absent")
except ladon.ConfigError as error:
    assert "absent" in str(error)
else:
    raise AssertionError("an error has not reached Python")
