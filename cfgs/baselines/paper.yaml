# Adds the two that NAMM's paper compares with.
defaults:
  - simple

matched:
  h2o: { _target_: ladon.memory.H2o }
  l2: { _target_: ladon.memory.L2, spared_layers: 2 }
