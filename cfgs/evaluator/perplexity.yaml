# @package memory_evaluator
# Scores one over the perplexity of a context's last tokens. It needs no questions.
_target_: ladon.memory.PerplexityEvaluator
scored_tokens: 64
