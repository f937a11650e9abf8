# @package memory_policy.selection_criteria
# Keeps the tokens that reach a threshold, which evolves too. Scores start at 0, so at first only the newest stays.
_target_: ladon.memory.DynamicSelection
cache_size: ${cache_size}
compression_ratio: ${oc.select:compression_ratio,null}
