# @package _global_
# Keeps the newest tokens.
memory_policy:
  _target_: ladon.memory.Recency
  cache_size: ${cache_size}

eval_only: true # it has nothing to learn
