seed: 0
backend: gloo
device: cpu
update_every: null
compress_after: context
cache_size: null
compression_ratio: 0.5
hidden_size: 4
memory_model:
  _target_: ladon.memory.MemoryModel
  model: ${pretrained_llm}
  memory_policy: ${memory_policy}
  update_every: ${update_every}
  compress_after: ${compress_after}
memory_evaluator:
  model: ${memory_model}
  tokenizer: ${tokenizer}
  max_conditioning_length: ${model.context_length}
  _target_: ladon.memory.GenerationEvaluator
max_iters: 2
samples_batch_size: 4
contexts_batch_size: null
budget_factors:
- 1
members_together: 8
eval_samples_batch_size: 16
eval_interval: 2
early_stop_patience: 0
normalize_scores: false
score_normalization_reference: null
keep_checkpoint_every: null
init_from: null
eval_only: false
trainer:
  _target_: ladon.memory.Trainer
  device: ${device}
  trainer_config:
    dtype: ${model.dtype}
    max_iters: ${max_iters}
    samples_batch_size: ${samples_batch_size}
    contexts_batch_size: ${contexts_batch_size}
    budget_factors: ${budget_factors}
    members_together: ${members_together}
    eval_samples_batch_size: ${eval_samples_batch_size}
    eval_interval: ${eval_interval}
    early_stop_patience: ${early_stop_patience}
    normalize_scores: ${normalize_scores}
    score_normalization_reference: ${score_normalization_reference}
    keep_checkpoint_every: ${keep_checkpoint_every}
    init_from: ${init_from}
    eval_only: ${eval_only}
pretrained_llm:
  _target_: ladon.lm.PretrainedModel
  name: ${model.name}
tokenizer:
  _target_: ladon.lm.PretrainedTokenizer
  name: ${model.name}
model:
  name: ${ladon:share_dir}/data/tiny-llama
  dtype: float32
  context_length: 512
task_sampler:
  _target_: ladon.memory.FolderSampler
  tasks:
  - ${ladon:share_dir}/data/surnames
memory_policy:
  token_embedding:
    _target_: ladon.memory.Cues
    cues:
    - sink
    - newest
    - expected_attention
    - key_leverage
    - value_leverage
    - attention
    - key_likeness
    - window_attention
    - key_length
    - age
    head_traits:
    - focus
    - locality
  selection_criteria:
    _target_: ladon.memory.TopKSelection
    cache_size: ${cache_size}
    compression_ratio: ${oc.select:compression_ratio,null}
  _target_: ladon.memory.DeepPolicy
  per_layer: false
  per_head: false
  scoring_depths: 2
  budget_depths: 2
  scoring_network:
    _target_: ladon.memory.MlpScoring
    hidden_depth: 1
    bias: false
  initial_shares:
  - 1
  - 3
evolution_algorithm:
  _target_: ladon.evolution.SeparableCmaEs
  pop_size: 8
  elite_ratio: 0.5
  init_sigma: 0.065
auxiliary_loss: null
baselines: null
