# @package task_sampler
# A text names five people among other sentences, and the question asks for the surname of one.
_target_: ladon.memory.FolderSampler
tasks:
  - ${ladon:share_dir}/data/surnames
