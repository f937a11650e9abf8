# @package task_sampler
# LongBench. Without a path, the first run downloads its data.zip from the Hugging Face hub.
_target_: ladon.memory.FolderSampler
tasks: [lb/passage_retrieval_en]
longbench:
  path: null # data.zip, or a folder with that or its content
  templates: null # LongBench's config/dataset2prompt.json; null: ladon's own prompts
