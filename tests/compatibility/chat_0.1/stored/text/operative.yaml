ladon.app:
  _target_: train
optimizer:
  _target_: ladon.train.Sgd
  lr: 0.05
  momentum: 0.9
  nesterov: false
  weight_decay: 0.0
  decay_vectors: true
schedule:
  _target_: ladon.train.Warmup
  steps: 0
  then:
    _target_: ladon.train.Constant
parallel:
  _target_: ladon.train.DataParallel
  bucket_mb: 25.0
network:
  _target_: ladon.lm.Gpt2
  layers: 1
  hidden_size: 4
  heads: 4
  inner_size: null
  positions: null
  tied_embeddings: true
  dropout: 0.0
  initial_deviation: 0.02
data:
  _target_: ladon.train.Text
  train: notes.txt
  validation: null
  test: null
  validation_fraction: 0.1
  tokenizer:
    _target_: ladon.lm.PretrainedTokenizer
    name: model
    revision: null
  context_length: 8
