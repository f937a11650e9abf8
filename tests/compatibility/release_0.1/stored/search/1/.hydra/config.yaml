optim:
  lr: 0.5
x: 0.03148833148170018
broken: -1
