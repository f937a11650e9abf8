# @package _global_
# Evicts nothing.
memory_policy:
  _target_: ladon.memory.Recency
  cache_size: null

eval_only: true # it has nothing to learn
