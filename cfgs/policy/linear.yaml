# @package _global_
# A weighted sum of a token's cues. With so few parameters, evolution needs minutes on a CPU.
defaults:
  - /features: cues
  - /selection: topk

memory_policy:
  _target_: ladon.memory.DeepPolicy
  per_layer: false # true gives each layer parameters of its own
  per_head: false # the same for each KV head
  scoring_depths: 1 # above 1, parameters at so many depths, between which the layers interpolate
  budget_depths: 1 # above 1, the layers' shares of the cache evolve in the same way
  scoring_network:
    _target_: ladon.memory.MlpScoring
    hidden_depth: 1
    bias: false
