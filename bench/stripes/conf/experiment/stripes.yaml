# @package _global_
defaults:
  - override /schedule: constant

network: {_replace_: true, _target_: stripes.Classifier, dropout: 0.1}
data:
  _replace_: true
  _target_: ladon.train.Datasets
  train: {_target_: stripes.Stripes, noise: 0.3}
optimizer: {_replace_: true, _target_: torch.optim.RMSprop, _partial_: true, lr: 0.01}
batch_size: 32
