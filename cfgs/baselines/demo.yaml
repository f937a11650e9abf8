# Adds KeyDiff, which is the best of all baselines on the demo's task.
defaults:
  - simple

matched:
  keydiff: { _target_: ladon.memory.KeyDiff }
