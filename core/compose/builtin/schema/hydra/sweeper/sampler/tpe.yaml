# The settings of Optuna's TPESampler.
!record
_target_: !str optuna.samplers.TPESampler
seed: !int? null
consider_prior: !bool true
prior_weight: !float 1.0
consider_magic_clip: !bool true
consider_endpoints: !bool false
n_startup_trials: !int 10
n_ei_candidates: !int 24
multivariate: !bool false
warn_independent_sampling: !bool true
