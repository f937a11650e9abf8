# @package _global_
# SnapKV with more slots in the first layers and fewer in the last. The settings are those of the authors' code.
memory_policy:
  _target_: ladon.memory.PyramidKv
  cache_size: ${cache_size}
  compression_ratio: ${oc.select:compression_ratio,null}
  window: 8
  kernel: 7
  pooling: max
  beta: 20 # the last layer gets the mean budget divided by this
  beyond_window: true # false: as kvpress, which has no pyramid for a small budget
  await_question: false # true runs it once, after the question, whatever the protocol

eval_only: true # it has nothing to learn
