# @package _global_
# The baseline that evicts nothing. It has nothing to learn, so it is only tested.
memory_policy:
  _target_: ladon.memory.Recency
  cache_size: null

eval_only: true
