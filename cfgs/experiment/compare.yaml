# @package _global_
# For a sweep over policies: -m experiment=compare 'policy=glob(*)'. Its jobs are each other's baselines.
defaults:
  - override /baselines: none

ladon:
  objective: test_score
  direction: maximize
