optim:
  lr: 0.5
x: 7.826172500260938
seed: 0
broken: -1
user: ${oc.env:STORED_USER,nobody}
