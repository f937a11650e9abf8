# @package _global_
# Keeps the tokens that coming queries are expected to attend to. The settings are those of kvpress's evaluation.
memory_policy:
  _target_: ladon.memory.ExpectedAttention
  cache_size: ${cache_size}
  compression_ratio: ${oc.select:compression_ratio,null}
  epsilon: 0.01

eval_only: true # it has nothing to learn
