optim:
  lr: 0.5
x: 3
seed: 0
broken: 3
user: ${oc.env:STORED_USER,nobody}
