# Sweeps over every combination of values.
!record
_target_: !str hydra._internal.core_plugins.basic_sweeper.BasicSweeper
max_batch_size: !int? null
params: !map:str? null
