# @package _global_
# NAMM with an MLP: each token is scored by itself.
defaults:
  - /features: spectrogram
  - /selection: binary

memory_policy:
  _target_: ladon.memory.DeepPolicy
  per_layer: false # true gives each layer parameters of its own
  per_head: false # the same for each KV head
  scoring_depths: 1 # above 1, parameters at so many depths, between which the layers interpolate
  budget_depths: 1 # above 1, the layers' shares of the cache evolve in the same way
  scoring_network:
    _target_: ladon.memory.MlpScoring
    hidden_depth: 2
    hidden_features: ${hidden_size}
