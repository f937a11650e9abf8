optim:
  lr: 0.589459489312468
x: 3.8270041589901327
seed: 0
broken: -1
user: ${oc.env:STORED_USER,nobody}
