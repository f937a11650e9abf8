defaults:
  - optimizer: sgd
  - _self_

seed: 0
steps: 200
checkpoint_every: 50
