# The settings of hydra-optuna-sweeper.
!record
defaults: [sampler: tpe]
_target_: !str hydra_plugins.hydra_optuna_sweeper.optuna_sweeper.OptunaSweeper
sampler: ???
direction: minimize
storage: null
study_name: !str? null
n_trials: !int 20
n_jobs: !int 2
max_failure_rate: !float 0.0
search_space: !map? null
params: !map:str? null
custom_search_space: !str? null
