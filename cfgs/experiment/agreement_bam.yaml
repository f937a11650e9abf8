# @package _global_
# The paper's BAM, with its sizes and its step size, under the protocol of experiment=agreement.
defaults:
  - agreement
  - override /policy: bam
  - override /features: spectrogram
  - override /evolution: sep_cma_es
  - _self_

hidden_size: 32

memory_policy:
  budget_depths: 1
  initial_scoring: []

evolution_algorithm:
  init_sigma: 0.065
