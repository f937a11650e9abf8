# @package _global_
# Keeps a window of the newest tokens, and the older ones that those attend to. The settings are the paper's.
memory_policy:
  _target_: ladon.memory.SnapKv
  cache_size: ${cache_size}
  compression_ratio: ${oc.select:compression_ratio,null}
  window: 32 # at most half of the budget
  kernel: 7
  pooling: max
  await_question: false # true runs it once, after the question, whatever the protocol

eval_only: true # it has nothing to learn
