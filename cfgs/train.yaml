# Trains a model by gradient descent. As it stands it is small and offline.
# `ladon --targets NAME` lists a target's arguments, and docs/training.md explains the rest.
defaults:
  - _self_
  - network: mlp # the group `model` is NAMM's
  - data: synthetic
  - optimizer: adamw
  - schedule: cosine
  - parallel: ddp
  - experiment: null
  - app: train # last, so that an experiment can read it

mode: train # or test, evaluate_all, preprocess, merge
name: null # a label; base@7 also sets the seed, and with a ! only validated steps are logged
seed: 0
device: cpu
backend: null # chosen by the device
dtype: float32 # bfloat16, or for a module float16, computes in that type and keeps the weights in float32
loss_scaling: {} # for float16, the arguments of torch.amp.GradScaler
cudnn:
  benchmark: false # time cuDNN's algorithms, and take the fastest

max_steps: 1000
max_epochs: null # ends training if it comes first
batch_size: 32 # over all ranks
micro_batch_size: null # the most examples that a rank computes at once
shuffle: true
clip_norm: null
objective: null # by the data: squared error or cross-entropy
freeze: [] # regular expressions for the whole names of parameters that are not trained
eval_modules: [] # the same for submodules that stay in evaluation mode, so that a batch norm keeps its statistics
lora: # trains a low-rank adapter beside a frozen language model
  r: null # its rank; null: no LoRA
  alpha: null # its output is scaled by alpha / r; null: r
  dropout: 0.0
  target_modules: null # such as [q_proj, v_proj]; null: all projections of the blocks
  use_rslora: false
  merge: false # after training, also write the base with the adapter added, as the folder `merged`
optimizers: {} # by name, for a module with several
parameter_groups: {} # by name: parameters, and the arguments of the optimiser that differ for them
metrics: {} # by name, such as +metrics=[f1,auc]
callbacks: {} # by name, such as +callbacks=[ema,throughput]

log_every: 1
validate_every: 100 # steps, or epoch, or 2epochs
validate_first: false # also validate the weights that training starts from
eval_examples: null # validate and test on a fixed sample of this size
monitor: validation_loss # the metric that best, patience and plateaus follow
direction: null # minimize or maximize; null: a loss falls
patience: null # stop after this many validations in a row without improving
min_improvement: 0
optimized_metric: best_${monitor} # what a search optimises

checkpoint_every: 100
keep_checkpoints: 3 # of those, as checkpoints/step_N; null: all
init_from: null # the first weights: a checkpoint, a safetensors file, or a model's folder or name on the hub
init:
  strict: true # false loads the tensors that match, and lists the others
  strip_prefix: '' # taken off the source's names
  prefix: '' # then put before them
  revision: null # on the hub
fork_from: null # a checkpoint whose whole state and step a new run goes on from
checkpoint: best # what is tested: best or last; with mode=test also step_N, a folder, or null for the first weights
from_run: null # the run whose checkpoints are tested; null: this one
cache_dir: outputs/cache # keeps a text's tokens, and whatever mode=preprocess makes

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
