# @package _global_
# NAMM with the backward attention memory (BAM): each token is scored in the light of the newer ones.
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
    _target_: ladon.memory.LayeredScoring
    layers:
      - _target_: ladon.memory.Attention
        attention_params:
          masking_strategy: backward
          hidden_dim: ${hidden_size}
      - _target_: ladon.memory.Mlp
