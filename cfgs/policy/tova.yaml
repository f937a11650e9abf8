# @package _global_
# Keeps the tokens that the newest one attends to, the same in all heads of a layer.
memory_policy:
  _target_: ladon.memory.Tova
  cache_size: ${cache_size}
  compression_ratio: ${oc.select:compression_ratio,null}

eval_only: true # it has nothing to learn
