# @package _global_
# experiment=smoke for -cn train.
ladon:
  threads: 1

max_steps: 40
validate_every: 10
checkpoint_every: 10
