optim:
  lr: 0.38548085193157033
x: 3.087029656163388
seed: 0
broken: -1
user: ${oc.env:STORED_USER,nobody}
