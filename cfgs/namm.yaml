# Evolves a policy that evicts tokens from a language model's KV cache. As it stands it is small and offline.
# `ladon --targets NAME` lists a target's arguments, and docs/namm.md explains the method.
defaults:
  - _self_
  - model: tiny_llama
  - task: surnames
  - policy: linear
  - evaluator: generation
  - evolution: cma_es
  - auxiliary_loss: none
  - baselines: demo
  - experiment: null
  - protocol: periodic # after the experiment, whose sizes it replaces
  - app: namm # last, so that an experiment can read it

ladon:
  nprocs: 2
  print: summary # the table and the folder; `all` prints the metrics too

seed: 0
backend: gloo
device: cpu

update_every: 32 # tokens between evictions
compress_after: null # `context` or `question`: an eviction once that part of the prompt is read
cache_size: 32 # the most tokens that a head keeps at an eviction; null: no limit
compression_ratio: null # in place of cache_size, the share of the tokens that is evicted
hidden_size: 4 # of bam, attention and mlp; the paper has 32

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

# Iterations count from 0. Each is one generation, preceded now and then by a validation.
max_iters: 20
samples_batch_size: 16 # prompts per generation; every member gets the same
contexts_batch_size: null # they come from this many contexts, each read once for all its questions; null: any
budget_factors: [1] # generations take turns at the budget times each of these
members_together: 8 # that a rank runs at once; fewer keep more ranks busy
eval_samples_batch_size: null # prompts per validation and in the test; null: all
eval_interval: 5
early_stop_patience: 0 # validations in a row that may bring no new best; 0: no limit
normalize_scores: true # fitness is relative to the full cache's scores
score_normalization_reference: null # a file of those; null: they are computed
keep_checkpoint_every: null
init_from: null # a checkpoint folder to continue from, or to test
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
