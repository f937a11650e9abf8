mode: train
name: null
seed: 0
device: cpu
backend: null
dtype: float16
loss_scaling:
  init_scale: 4
  growth_interval: 3
cudnn:
  benchmark: false
max_steps: 10
max_epochs: null
batch_size: 4
micro_batch_size: null
shuffle: true
clip_norm: null
objective: null
freeze: []
eval_modules: []
lora:
  r: null
  alpha: null
  dropout: 0.0
  target_modules: null
  use_rslora: false
  merge: false
optimizers: {}
parameter_groups: {}
metrics: {}
callbacks: {}
log_every: 1
validate_every: 2
validate_first: false
eval_examples: null
monitor: validation_loss
direction: null
patience: null
min_improvement: 0
optimized_metric: best_${monitor}
checkpoint_every: 100
keep_checkpoints: 0
init_from: null
init:
  strict: true
  strip_prefix: ''
  prefix: ''
  revision: null
fork_from: null
checkpoint: best
from_run: null
cache_dir: cache
trainer:
  mode: ${mode}
  name: ${name}
  dtype: ${dtype}
  loss_scaling: ${loss_scaling}
  cudnn: ${cudnn}
  max_steps: ${max_steps}
  max_epochs: ${max_epochs}
  batch_size: ${batch_size}
  micro_batch_size: ${micro_batch_size}
  shuffle: ${shuffle}
  clip_norm: ${clip_norm}
  freeze: ${freeze}
  eval_modules: ${eval_modules}
  lora: ${lora}
  log_every: ${log_every}
  validate_every: ${validate_every}
  validate_first: ${validate_first}
  eval_examples: ${eval_examples}
  monitor: ${monitor}
  direction: ${direction}
  patience: ${patience}
  min_improvement: ${min_improvement}
  checkpoint_every: ${checkpoint_every}
  keep_checkpoints: ${keep_checkpoints}
  init_from: ${init_from}
  init: ${init}
  fork_from: ${fork_from}
  checkpoint: ${checkpoint}
  from_run: ${from_run}
  cache_dir: ${cache_dir}
network:
  _target_: own.Net
data:
  _target_: ladon.train.Datasets
  train:
    _target_: own.Points
    count: 24
  validation:
    _target_: own.Numbered
  test:
    _target_: own.made_points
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
  _target_: ladon.train.DataParallel
  bucket_mb: 25
