optim:
  lr: 0.5
x: 0.6411419298839854
broken: -1
