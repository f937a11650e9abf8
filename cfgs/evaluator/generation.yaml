# @package memory_evaluator
# The model writes an answer, which the task's metric scores.
_target_: ladon.memory.GenerationEvaluator
