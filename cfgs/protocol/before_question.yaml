# @package _global_
# kvpress's protocol: the whole context is read and compressed once. The question follows, so no policy can know it.
update_every: null
compress_after: context
cache_size: null
compression_ratio: 0.5
