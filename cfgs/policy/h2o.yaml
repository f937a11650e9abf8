# @package _global_
# Fills half the cache with the newest tokens, and half with those that have received the most attention.
memory_policy:
  _target_: ladon.memory.H2o
  cache_size: ${cache_size}
  compression_ratio: ${oc.select:compression_ratio,null}

eval_only: true # it has nothing to learn
