# @package task_sampler
# Several samplers' tasks side by side, each with the same weight.
defaults:
  - surnames@samplers.files
  - generated@samplers.generated

_target_: ladon.memory.MixtureSampler
