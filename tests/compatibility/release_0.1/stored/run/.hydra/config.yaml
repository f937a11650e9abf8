optim:
  lr: 0.5
x: 3
broken: -1
