# @package _global_
# The sizes of the first stage in NAMM's paper, which need GPUs. Add the model and device=cuda.
defaults:
  - override /model: smollm2
  - override /task: longbench
  - override /policy: bam
  - override /baselines: paper

update_every: 512
cache_size: null
hidden_size: 32
max_iters: 1000
samples_batch_size: 64
eval_interval: 10

evolution_algorithm:
  pop_size: 32
