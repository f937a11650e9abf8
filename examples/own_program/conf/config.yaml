defaults:
  - optim: sgd
  - _self_

steps: 20
