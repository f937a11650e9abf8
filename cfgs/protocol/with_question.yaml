# @package _global_
# kvpress's query-aware protocol: the context and the question are read, and then compressed once.
update_every: null
compress_after: question
cache_size: null
compression_ratio: 0.5
