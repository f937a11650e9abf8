# @package _global_
defaults:
  - override /network: twin
  - override /optimizer: twin
  - override /schedule: constant

ladon: {threads: 1}
data: {_replace_: true, _target_: twin.Waves, task: classification}
shuffle: false
batch_size: 8
max_steps: 12
validate_every: 2
