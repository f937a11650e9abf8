"""ladon for Python. `python -m ladon SCRIPT` runs a Hydra script, and these functions serve scripts and notebooks.

config = ladon.compose("conf", "config", ["optim=adam"])
ladon.log_metrics(step, {"loss": loss})
table = pandas.DataFrame(ladon.results("multirun"))
"""

# Every job imports this package, so its modules import what is slow only when they are called.
from ladon._binding import ConfigError, Error
from ladon._compose import compose
from ladon._job import log_metrics, should_stop, stop
from ladon._results import results

__all__ = ["ConfigError", "Error", "compose", "log_metrics", "results", "should_stop", "stop"]
