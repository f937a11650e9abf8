optim:
  lr: 0.5
x: 2.008702965616339
seed: 0
broken: -1
user: ${oc.env:STORED_USER,nobody}
