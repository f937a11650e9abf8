# Validates and tests a moving average of the weights.
ema:
  _target_: ladon.train.Ema
  decay: 0.999
