# @package _global_
# Keeps an even sample of the tokens.
memory_policy:
  _target_: ladon.memory.Random
  cache_size: ${cache_size}
  compression_ratio: ${oc.select:compression_ratio,null}
  seed: ${seed}
  sinks: 0 # so many first tokens always stay

eval_only: true # it has nothing to learn
