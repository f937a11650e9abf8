_target_: torch.nn.Sequential
_args_:
  - {_target_: torch.nn.Linear, in_features: 3, out_features: 5}
  - {_target_: torch.nn.Tanh}
  - {_target_: torch.nn.Linear, in_features: 5, out_features: 3}
