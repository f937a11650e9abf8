optim:
  lr: 0.25
x: 2
broken: 2
