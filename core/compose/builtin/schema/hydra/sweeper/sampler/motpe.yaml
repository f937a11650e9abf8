# The settings of Optuna's MOTPESampler.
!record
_target_: !str optuna.samplers.MOTPESampler
seed: !int? null
consider_prior: !bool true
prior_weight: !float 1.0
consider_magic_clip: !bool true
consider_endpoints: !bool false
n_startup_trials: !int 10
n_ehvi_candidates: !int 24
