# @package _global_
# Keeps the keys that are least like their mean.
memory_policy:
  _target_: ladon.memory.KeyDiff
  cache_size: ${cache_size}
  compression_ratio: ${oc.select:compression_ratio,null}

eval_only: true # it has nothing to learn
