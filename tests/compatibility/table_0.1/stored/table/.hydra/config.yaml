mode: train
name: null
seed: 0
device: cpu
backend: null
dtype: float32
max_steps: 10
max_epochs: null
batch_size: 32
micro_batch_size: null
shuffle: true
clip_norm: null
objective: null
log_every: 1
validate_every: 100
eval_examples: 2
patience: null
min_improvement: 0
optimized_metric: best_validation_loss
checkpoint_every: 100
keep_checkpoints: 0
init_from: null
checkpoint: best
from_run: null
cache_dir: outputs/cache
trainer:
  mode: ${mode}
  name: ${name}
  dtype: ${dtype}
  max_steps: ${max_steps}
  max_epochs: ${max_epochs}
  batch_size: ${batch_size}
  micro_batch_size: ${micro_batch_size}
  shuffle: ${shuffle}
  clip_norm: ${clip_norm}
  log_every: ${log_every}
  validate_every: ${validate_every}
  eval_examples: ${eval_examples}
  patience: ${patience}
  min_improvement: ${min_improvement}
  checkpoint_every: ${checkpoint_every}
  keep_checkpoints: ${keep_checkpoints}
  init_from: ${init_from}
  checkpoint: ${checkpoint}
  from_run: ${from_run}
  cache_dir: ${cache_dir}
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
  validation_fraction: 0.1
  test: null
  target: 'y'
  task: regression
  features: null
  delimiter: ','
  standardize: true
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
