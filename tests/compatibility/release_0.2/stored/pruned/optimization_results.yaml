name: optuna
best_params:
  x: 2.008702965616339
best_value: 2.008702965616339
