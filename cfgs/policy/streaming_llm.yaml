# @package _global_
# Keeps the first few tokens and the newest.
memory_policy:
  _target_: ladon.memory.StreamingLlm
  cache_size: ${cache_size}
  sinks: 4

eval_only: true # it has nothing to learn
