# @package _global_
network: {_replace_: true, _target_: spirals.Net}
data:
  _replace_: true
  _target_: ladon.train.Datasets
  train: {_target_: spirals.Spirals, count: 2000}
  validation: {_target_: spirals.Spirals, count: 200}
  test: {_target_: spirals.Spirals, count: 200}
