# @package _global_
defaults:
  - override /schedule: constant

ladon: {threads: 1}
optimizer: {lr: 0.01}
schedule: {steps: 2}
batch_size: 8
max_steps: 8
validate_every: 4
checkpoint_every: 4
eval_examples: 8
