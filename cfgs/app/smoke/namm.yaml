# @package _global_
# experiment=smoke for -cn namm. It is too short to learn anything.
ladon:
  nprocs: 1

evolution_algorithm:
  pop_size: 8

normalize_scores: false
max_iters: 4
samples_batch_size: 4
eval_samples_batch_size: 16
eval_interval: 2
keep_checkpoint_every: 2
