optim:
  lr: 0.5
x: 8.482700415899014
seed: 0
broken: -1
user: ${oc.env:STORED_USER,nobody}
