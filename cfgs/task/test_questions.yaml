# @package task_sampler
# For a final result only: 140 questions on 20 model-written articles. Choose no setting by their scores.
_target_: ladon.memory.FolderSampler
tasks:
  - ${ladon:share_dir}/data/xquad
  - ${ladon:share_dir}/data/articles
training_tasks_subset: [xquad]
test_tasks_subset: [articles]
