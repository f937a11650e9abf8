optim:
  lr: 0.5440091535422232
x: 5.261725002609384
seed: 0
broken: -1
user: ${oc.env:STORED_USER,nobody}
