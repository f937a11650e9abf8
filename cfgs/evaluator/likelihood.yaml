# @package memory_evaluator
# Scores the right answer's probability per token. Unlike a metric, it moves with every change of the policy.
_target_: ladon.memory.LikelihoodEvaluator
