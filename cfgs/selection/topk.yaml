# @package memory_policy.selection_criteria
# Always keeps the cache_size best tokens.
_target_: ladon.memory.TopKSelection
cache_size: ${cache_size}
compression_ratio: ${oc.select:compression_ratio,null}
