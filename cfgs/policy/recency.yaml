# @package _global_
# The baseline that keeps the newest tokens. It has nothing to learn, so it is only tested.
memory_policy:
  _target_: ladon.memory.Recency
  cache_size: ${cache_size}

eval_only: true
