optim:
  lr: 0.75
x: 1
seed: 0
broken: 2
user: ${oc.env:STORED_USER,nobody}
