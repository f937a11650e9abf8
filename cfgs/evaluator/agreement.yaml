# @package memory_evaluator
# Scores how close the model's predictions stay to those with its full cache: along the answer, or on any plain text.
_target_: ladon.memory.AgreementEvaluator
use_answers: true # false takes every context as a plain text
passage: end # of a plain text; `quote` repeats a passage after it, which the model must look up
scored_tokens: 32
