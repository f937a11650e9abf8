# @package task_sampler
# Any text, for evaluator=perplexity or agreement: task=text 'task_sampler.files=[FILE]'.
_target_: ladon.memory.TextSampler
files: ???
characters: 4000 # per passage
