optim:
  lr: 0.25
x: 1
broken: 2
