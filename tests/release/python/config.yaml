defaults:
  - _self_
  - override hydra/sweeper: optuna

rate: 0.5

hydra:
  sweep: {dir: sweep}
  sweeper:
    n_trials: 3
    params: {rate: "interval(0,1)"}
