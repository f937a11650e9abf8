# The policies that the run's own is compared with at the end.
fixed:
  full: { _target_: ladon.memory.Recency, cache_size: null }
matched: # each gets the tested policy's cache_size or compression_ratio
  recency: { _target_: ladon.memory.Recency }
  random: { _target_: ladon.memory.Random, seed: "${seed}" }
