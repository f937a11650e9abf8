# @package _global_
# Keeps the tokens with the shortest keys.
memory_policy:
  _target_: ladon.memory.L2
  cache_size: ${cache_size}
  skip_layers: [] # these keep everything

eval_only: true # it has nothing to learn
