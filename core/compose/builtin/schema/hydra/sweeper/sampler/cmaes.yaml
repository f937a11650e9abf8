# The settings of Optuna's CmaEsSampler.
!record
_target_: !str optuna.samplers.CmaEsSampler
seed: !int? null
x0: !map? null
sigma0: !float? null
independent_sampler: null
warn_independent_sampling: !bool true
consider_pruned_trials: !bool false
restart_strategy: null
inc_popsize: !int 2
use_separable_cma: !bool false
source_trials: null
