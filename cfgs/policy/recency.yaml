# @package _global_
# Keeps the newest tokens.
memory_policy:
  _target_: ladon.memory.Recency
  cache_size: ${cache_size}
  compression_ratio: ${oc.select:compression_ratio,null}
  sinks: 0 # so many first tokens always stay

eval_only: true # it has nothing to learn
