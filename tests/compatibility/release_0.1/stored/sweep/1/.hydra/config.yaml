optim:
  lr: 0.5
x: 2
broken: 2
