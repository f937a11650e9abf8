# @package memory_policy.selection_criteria
# Keeps the tokens that score 0 or more, up to cache_size.
_target_: ladon.memory.BinarySelection
cache_size: ${cache_size}
compression_ratio: ${oc.select:compression_ratio,null}
