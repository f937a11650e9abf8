# @package _global_
# Score against cache size, in the sweep's report.html: -m experiment=curves policy=h2o,keydiff cache_size=16,32,64
defaults:
  - override /baselines: none

ladon:
  objective: [test_score, test_cache_size_answer]
  direction: [maximize, minimize]
