# @package _global_
# Evolves a policy for a real model on a CPU, on texts of about 1,000 tokens that have several questions each.
# Add 'task_sampler.tasks=[FOLDER]'.
defaults:
  - override /model: smollm2
  - override /task: folder
  - override /evaluator: likelihood
  - override /baselines: none

update_every: 128
cache_size: 256
max_iters: 40
contexts_batch_size: 2
samples_batch_size: null

evolution_algorithm:
  pop_size: 8
