ladon.app:
  _target_: namm
trainer:
  _target_: ladon.memory.Trainer
  trainer_config:
    max_iters: 2
    task_batch_size: null
    samples_batch_size: 4
    contexts_batch_size: null
    members_together: 8
    eval_samples_batch_size: 16
    budget_factors:
    - 1.0
    score_normalization_reference: null
    normalize_scores: false
    freeze_statistics_after: 1
    eval_interval: 2
    early_stop_patience: 0
    eval_only: false
    init_from: null
    dtype: float32
    log_interval: 1
    store_eval_results_locally: true
    always_save_checkpoint: true
    keep_checkpoint_every: null
    out_dir: null
  wandb_config:
    wandb_log: false
    wandb_project: null
    wandb_group_name: null
    wandb_run_name: null
  device: cpu
task_sampler:
  _target_: ladon.memory.FolderSampler
  tasks:
  - /opt/ladon/share/ladon/data/surnames
  training_tasks_subset: null
  test_tasks_subset: null
  validation_fraction: 0.2
  split_seed: 0
  longbench:
    path: null
    repository: zai-org/LongBench
    revision: main
    templates: null
    test_fraction: 0.25
    chinese_by_characters: false
memory_policy:
  _target_: ladon.memory.DeepPolicy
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
  scoring_network:
    _target_: ladon.memory.MlpScoring
    hidden_depth: 1
    hidden_features: null
    bias: false
    non_linearity: relu
    residual: true
    residual_first: false
    initializer: 0.0
    output_params: null
    per_layer: false
    per_head: false
    shared: false
  selection_criteria:
    _target_: ladon.memory.TopKSelection
    cache_size: null
    compression_ratio: 0.5
  per_layer: false
  per_head: false
  scoring_depths: 2
  budget_depths: 2
  initial_scoring: []
  initial_shares:
  - 1.0
  - 3.0
evolution_algorithm:
  _target_: ladon.evolution.SeparableCmaEs
  pop_size: 8
  elite_ratio: 0.5
  init_sigma: 0.065
  c_m: 1.0
  prefer_mean_to_best: true
  c_1: null
  c_mu: null
  c_sigma: null
  d_sigma: null
  c_c: null
pretrained_llm:
  _target_: ladon.lm.PretrainedModel
  name: /opt/ladon/share/ladon/data/tiny-llama
  revision: null
  rope_scaling: null
memory_model:
  _target_: ladon.memory.MemoryModel
  model: ${pretrained_llm}
  memory_policy: ${memory_policy}
  update_every: null
  compress_after: context
  chunk_size: null
  full_precision_attention: true
tokenizer:
  _target_: ladon.lm.PretrainedTokenizer
  name: /opt/ladon/share/ladon/data/tiny-llama
  revision: null
memory_evaluator:
  _target_: ladon.memory.GenerationEvaluator
  model: ${memory_model}
  tokenizer: ${tokenizer}
  add_bos_token: true
  chat_template: null
  max_conditioning_length: 512
  max_gen_tokens: 512
  tokens_together: 32768
  device: null
