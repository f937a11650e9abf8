# @package _global_
# Keeps an even sample of the tokens.
memory_policy:
  _target_: ladon.memory.Random
  cache_size: ${cache_size}
  seed: ${seed}

eval_only: true # it has nothing to learn
