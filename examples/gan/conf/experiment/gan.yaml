# @package _global_
defaults:
  - /callbacks: ema
  - override /optimizer: adam
  - override /schedule: constant

network: {_replace_: true, _target_: gan.Gan}
data:
  _replace_: true
  _target_: ladon.train.Datasets
  train: {_target_: gan.Cloud, count: 4096}
  validation: {_target_: gan.Cloud, count: 512}
  test: {_target_: gan.Cloud, count: 512}

optimizer: {lr: 0.001, betas: [0.5, 0.999]}
optimizers: # each trains the submodule of its name
  generator: {} # with an optimiser like the one above
  discriminator:
    optimizer: {_target_: torch.optim.RMSprop, lr: 0.002}

metrics:
  distance: {_target_: gan.Distance}
monitor: validation_distance
direction: minimize

batch_size: 64
