# @package _global_
# Tests a trained policy, on any model and task: experiment=saved memory_policy.file=RUN/policy.safetensors
# The file has its own cache size, so cache_size does nothing here.
defaults:
  - override /policy: null

memory_policy:
  _target_: ladon.memory.SavedPolicy
  file: ???

eval_only: true
