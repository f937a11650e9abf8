mode: train
name: null
seed: 0
device: cpu
backend: null
dtype: float32
max_steps: 2
max_epochs: null
batch_size: 32
micro_batch_size: null
shuffle: true
clip_norm: null
objective: null
log_every: 1
validate_every: 100
eval_examples: null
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
  _target_: ladon.lm.Gpt2
  layers: 1
  hidden_size: 4
  heads: 4
  positions: null
  tied_embeddings: true
  dropout: 0.0
data:
  _target_: ladon.train.Text
  train: notes.txt
  validation: null
  validation_fraction: 0.1
  test: null
  context_length: 8
  tokenizer:
    _target_: ladon.lm.PretrainedTokenizer
    name: model
optimizer:
  _target_: ladon.train.Sgd
  lr: 0.05
  momentum: 0.9
  nesterov: false
  weight_decay: 0.0
schedule:
  _target_: ladon.train.Warmup
  steps: 0
  then:
    _target_: ladon.train.Constant
parallel:
  _target_: ladon.train.DataParallel
  bucket_mb: 25
