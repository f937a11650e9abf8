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
  _target_: ladon.train.DataParallel
  bucket_mb: 25.0
network:
  _target_: ladon.lm.Llama
  layers: 1
  hidden_size: 4
  heads: 1
  inner_size: 4
  positions: null
  tied_embeddings: true
  dropout: 0.0
  initial_deviation: 0.02
  kv_heads: 1
  head_size: null
  rope_theta: 10000.0
data:
  _target_: ladon.train.Text
  train: text.txt
  validation: null
  test: null
  validation_fraction: 0.1
  tokenizer:
    _target_: ladon.lm.PretrainedTokenizer
    name: /opt/ladon/share/ladon/data/tiny-llama
    revision: null
  context_length: 16
  add_bos_token: true
