optim:
  lr: 0.25
x: 1
seed: 1
broken: 2
user: ${oc.env:STORED_USER,nobody}
