# @package _global_
# A two-layer Llama that ships with ladon. It knows only the task `surnames`.
model:
  name: ${ladon:share_dir}/data/tiny-llama
  dtype: float32
  context_length: 512

# On tensors this small, threads only wait for each other. Ranks do help.
hydra:
  job:
    env_set:
      OMP_NUM_THREADS: 1
