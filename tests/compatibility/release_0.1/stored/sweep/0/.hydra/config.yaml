optim:
  lr: 0.5
x: 1
broken: 2
