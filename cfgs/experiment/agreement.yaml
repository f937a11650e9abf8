# @package _global_
# Evolves a policy for a real model to keep the full cache's predictions, on a mixture of tasks and budgets. No
# parameter belongs to one layer or head, so the policy fits any model. To add plain text to the tasks:
#   +task@task_sampler.samplers.text=text 'task_sampler.samplers.text.files=[FILE]'
defaults:
  - override /model: smollm2
  - override /task: ruler
  - override /features: all_cues
  - override /evaluator: agreement
  - override /baselines: all

update_every: null
compress_after: context
cache_size: null
compression_ratio: 0.75
budget_factors: [0.5, 1, 2]

max_iters: 60
samples_batch_size: 1
eval_samples_batch_size: 8 # per task, also in the test
eval_interval: 10
normalize_scores: false # the full cache always scores 1

memory_policy:
  budget_depths: 4

evolution_algorithm:
  pop_size: 16
