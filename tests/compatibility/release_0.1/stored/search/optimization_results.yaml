name: optuna
best_params:
  x: 0.03148833148170018
best_value: 0.03148833148170018
