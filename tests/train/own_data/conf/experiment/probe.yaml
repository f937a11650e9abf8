# @package _global_
defaults:
  - override /schedule: constant

ladon: {threads: 1}
network: {_replace_: true, _target_: data.Probe}
data:
  _replace_: true
  _target_: ladon.train.Datasets
  validation: {_target_: data.Plain, count: 11}
  num_workers: 0
batch_size: 4
max_steps: 12
validate_every: 3
checkpoint_every: 3
