ladon.app:
  _target_: train
metrics.worst:
  _target_: own.WorstError
parallel:
  _target_: ladon.train.DataParallel
  bucket_mb: 25.0
data:
  _target_: ladon.train.Datasets
  train:
    _target_: own.Points
    count: 24
  validation:
    _target_: own.Numbered
  test:
    _target_: own.made_points
  num_workers: 0
network:
  _target_: own.Turns
  width: 4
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
optimizers.body.optimizer:
  _target_: torch.optim.RMSprop
  lr: 0.01
  alpha: 0.99
  eps: 1.0e-08
  weight_decay: 0.0
  momentum: 0.5
  centered: false
  maximize: false
optimizers.body.schedule:
  _target_: torch.optim.lr_scheduler.ReduceLROnPlateau
  mode: null
  factor: 0.5
  patience: 1
  threshold: 0.9
  threshold_mode: rel
  cooldown: 0
  min_lr: 0.0
  eps: 1.0e-08
  monitor: null
callbacks.ema:
  _target_: ladon.train.Ema
  decay: 0.999
  warmup: true
  evaluate: true
callbacks.counter:
  _target_: own.Counter
