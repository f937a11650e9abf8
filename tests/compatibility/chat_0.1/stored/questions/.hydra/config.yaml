seed: 0
backend: gloo
device: cpu
update_every: 32
cache_size: 32
hidden_size: 4
memory_model:
  _target_: ladon.memory.MemoryModel
  model: ${pretrained_llm}
  memory_policy: ${memory_policy}
  update_every: ${update_every}
memory_evaluator:
  model: ${memory_model}
  tokenizer: ${tokenizer}
  max_conditioning_length: ${model.context_length}
  _target_: ladon.memory.LikelihoodEvaluator
max_iters: 0
samples_batch_size: 4
contexts_batch_size: null
members_together: 8
eval_samples_batch_size: 4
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
  name: model
  dtype: float32
  context_length: 8192
task_sampler:
  _target_: ladon.memory.FolderSampler
  tasks:
  - ${ladon:share_dir}/data/surnames
memory_policy:
  token_embedding:
    _target_: ladon.memory.Cues
    cues:
    - age
    - attention
    - recent_attention
    - key_length
    - key_likeness
    - value_length
  selection_criteria:
    _target_: ladon.memory.TopKSelection
    cache_size: ${cache_size}
  _target_: ladon.memory.DeepPolicy
  per_layer: false
  per_head: false
  scoring_network:
    _target_: ladon.memory.MlpScoring
    hidden_depth: 1
    bias: false
evolution_algorithm:
  _target_: ladon.evolution.CmaEs
  pop_size: 8
  elite_ratio: 0.5
  init_sigma: 0.065
auxiliary_loss: null
baselines: null
