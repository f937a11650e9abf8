# @package _global_
# Keeps a window of the newest tokens, and the older ones that those attend to.
memory_policy:
  _target_: ladon.memory.SnapKv
  cache_size: ${cache_size}
  window: 64 # half of cache_size, if this would fill it

eval_only: true # it has nothing to learn
