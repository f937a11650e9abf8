ladon.app:
  _target_: train
parallel:
  _target_: ladon.train.DataParallel
  bucket_mb: 25.0
data:
  _target_: ladon.train.Datasets
  train:
    _target_: own.Renewed
  validation:
    _target_: own.Numbered
  test:
    _target_: own.made_points
  num_workers: 0
network:
  _target_: own.Network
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
