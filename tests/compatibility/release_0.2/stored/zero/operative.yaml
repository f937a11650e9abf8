backend:
  _target_: ladon.backend.gloo
  rendezvous: <ladon::Rendezvous from the program>
ladon.app:
  _target_: train
optimizer:
  _target_: ladon.train.AdamW
  lr: 0.003
  betas:
  - 0.9
  - 0.999
  eps: 1.0e-08
  weight_decay: 0.01
  decay_vectors: false
schedule:
  _target_: ladon.train.Warmup
  steps: 0
  then:
    _target_: ladon.train.Constant
parallel:
  _target_: ladon.train.Zero
  bucket_mb: 25.0
network:
  _target_: ladon.train.Mlp
  hidden_sizes:
  - 4
  activation: relu
  dropout: 0.0
data:
  _target_: ladon.train.Csv
  train: prices.csv
  validation: null
  test: null
  validation_fraction: 0.1
  target: price
  task: regression
  features: null
  delimiter: ','
  standardize: true
  ignore: []
  categorical: []
  missing: null
  decimal: null
