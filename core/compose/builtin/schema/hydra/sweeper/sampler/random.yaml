# The settings of Optuna's RandomSampler.
!record
_target_: !str optuna.samplers.RandomSampler
seed: !int? null
