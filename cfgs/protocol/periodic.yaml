# @package _global_
# NAMM's protocol, which is how namm.yaml is set: every update_every tokens, each head's cache is cut to cache_size.
