# @package task_sampler
# Your own data: task=folder 'task_sampler.tasks=[FOLDER]', where FOLDER holds train.jsonl and test.jsonl.
_target_: ladon.memory.FolderSampler
tasks: ???
