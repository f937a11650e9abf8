# @package _global_
memory_policy:
  _target_: my.Landmarks

eval_only: true # It has nothing to learn.
