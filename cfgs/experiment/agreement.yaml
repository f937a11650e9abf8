# @package _global_
# Evolves a policy for SmolLM2-135M to keep the full cache's predictions, on a mixture of tasks and budgets. It learns
# the cues' weights and each layer's share of the cache. To add plain text to the tasks:
#   +task@task_sampler.samplers.text=text 'task_sampler.samplers.text.files=[FILE]'
defaults:
  - override /model: smollm2
  - override /task: reading
  - override /features: head_cues
  - override /evaluator: agreement
  - override /baselines: none

ladon:
  nprocs: 1 # a generation has few contexts, so it is quicker to run seeds side by side

update_every: null
compress_after: context
cache_size: null
compression_ratio: 0.75
budget_factors: [1, 0.6]

max_iters: 40
contexts_batch_size: 1 # of each task, with all its questions
samples_batch_size: null
members_together: 16 # so that each context is read once
eval_interval: 10
normalize_scores: false # the full cache always scores 1

memory_policy:
  budget_depths: 30 # one for each layer; they start equal
  initial_scoring: [10, 10, 5, 3, 3, 3, -2] # the weights of the first seven cues

evolution_algorithm:
  pop_size: 16
  init_sigma: 0.7
