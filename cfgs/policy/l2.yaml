# @package _global_
# Keeps the tokens with the shortest keys.
memory_policy:
  _target_: ladon.memory.L2
  cache_size: ${cache_size}
  compression_ratio: ${oc.select:compression_ratio,null}
  spared_layers: 2 # as in the paper, the first two keep everything; the others pay for it
  skip_layers: [] # these keep everything on top of the budget

eval_only: true # it has nothing to learn
