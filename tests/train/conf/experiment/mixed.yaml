# @package _global_
defaults:
  - override /schedule: constant

ladon: {threads: 1}
network: {_replace_: true, _target_: modules.Mixed}
data:
  _replace_: true
  _target_: ladon.train.Datasets
  train: {_target_: modules.Rows, count: 50}
  validation: {_target_: modules.Rows, count: 31, first: 100}
  test: {_target_: modules.Rows, count: 21, first: 200}
batch_size: 12
max_steps: 20
validate_every: 5
checkpoint_every: 5
