# The settings of Optuna's GridSampler.
!record
_target_: !str optuna.samplers.GridSampler
_partial_: !bool true
