# @package _global_
# Keeps the first few tokens and the newest.
memory_policy:
  _target_: ladon.memory.StreamingLlm
  cache_size: ${cache_size}
  compression_ratio: ${oc.select:compression_ratio,null}
  sinks: 4
  rerotate: true # as in the paper, the kept tokens get consecutive positions

eval_only: true # it has nothing to learn
