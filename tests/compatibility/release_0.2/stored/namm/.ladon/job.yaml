format: 1
started_us: 1798698907222458
command:
- ladon
- -cn
- namm
- experiment=smoke
- baselines=none
- max_iters=2
- keep_checkpoint_every=null
- hydra.run.dir=namm
- protocol=before_question
- features=head_cues
- memory_policy.scoring_depths=2
- memory_policy.budget_depths=2
- +memory_policy.initial_shares=[1,3]
- evolution=sep_cma_es
config:
  ladon:
    app: namm
    nprocs: 1
    threads: null
    tf32: false
    rank_timeout_s: null
    max_restarts: 0
    rendezvous: null
    wait_for_debugger: []
    loggers: []
    print: summary
    record_code: true
    share_dir: /opt/ladon/share/ladon
    objective: null
    direction: null
    sweep:
      replicates: null
      fail_fast: false
      retries: 0
      timeout_s: null
      grace_s: 30.0
      pruner: null
      prune_on: null
      prune_by: null
  hydra:
    run:
      dir: namm
    sweep:
      dir: multirun/${now:%Y-%m-%d}/${now:%H-%M-%S}
      subdir: ${hydra.job.num}
    launcher:
      _target_: hydra._internal.core_plugins.basic_launcher.BasicLauncher
    sweeper:
      _target_: hydra._internal.core_plugins.basic_sweeper.BasicSweeper
      max_batch_size: null
      params: null
    help:
      app_name: ${hydra.job.name}
      header: 'Usage: ${hydra.help.app_name} [FLAGS] [KEY=VALUE ...]

        '
      footer: '--hydra-help lists the groups that set up logging, launching and sweeping.

        '
      template: '${hydra.help.header}

        == Flags ==

        $FLAGS_HELP

        == Configuration groups ==

        Choose an option with GROUP=OPTION.


        $APP_CONFIG_GROUPS

        == Config ==

        Change any value with KEY=VALUE, as in optim.lr=0.1.


        $CONFIG

        ${hydra.help.footer}

        '
    hydra_help:
      template: 'ladon reads the config trees of Hydra ${hydra.runtime.version_base}.


        == Flags ==

        $FLAGS_HELP

        == Configuration groups ==

        Choose an option as in hydra/job_logging=stdout.


        $HYDRA_CONFIG_GROUPS

        ''--cfg hydra'' and ''--cfg ladon'' show the settings that result.

        '
      hydra_help: ???
    hydra_logging:
      version: 1
      formatters:
        simple:
          format: '[%(asctime)s][HYDRA] %(message)s'
      handlers:
        console:
          class: logging.StreamHandler
          formatter: simple
          stream: ext://sys.stdout
      root:
        level: INFO
        handlers:
        - console
      loggers:
        logging_example:
          level: DEBUG
      disable_existing_loggers: false
    job_logging:
      version: 1
      formatters:
        simple:
          format: '[%(asctime)s][%(name)s][%(levelname)s] - %(message)s'
      handlers:
        console:
          class: logging.StreamHandler
          formatter: simple
          stream: ext://sys.stdout
        file:
          class: logging.FileHandler
          formatter: simple
          filename: ${hydra.runtime.output_dir}/${hydra.job.name}.log
      root:
        level: INFO
        handlers:
        - console
        - file
      disable_existing_loggers: false
    env: {}
    mode: RUN
    searchpath: []
    callbacks: {}
    output_subdir: .hydra
    overrides:
      hydra:
      - hydra.run.dir=namm
      - hydra.mode=RUN
      task:
      - experiment=smoke
      - baselines=none
      - max_iters=2
      - keep_checkpoint_every=null
      - protocol=before_question
      - features=head_cues
      - memory_policy.scoring_depths=2
      - memory_policy.budget_depths=2
      - +memory_policy.initial_shares=[1,3]
      - evolution=sep_cma_es
    job:
      name: ladon
      chdir: null
      override_dirname: +memory_policy.initial_shares=[1,3],baselines=none,evolution=sep_cma_es,experiment=smoke,features=head_cues,keep_checkpoint_every=null,max_iters=2,memory_policy.budget_depths=2,memory_policy.scoring_depths=2,protocol=before_question
      id: ???
      num: ???
      config_name: namm
      env_set:
        OMP_NUM_THREADS: '1'
      env_copy: []
      config:
        override_dirname:
          kv_sep: '='
          item_sep: ','
          exclude_keys: []
    runtime:
      version: 1.3.7
      version_base: '1.3'
      cwd: /srv/runs
      config_sources:
      - path: hydra.conf
        schema: pkg
        provider: hydra
      - path: /opt/ladon/share/ladon/cfgs
        schema: file
        provider: main
      - path: ''
        schema: structured
        provider: schema
      output_dir: /srv/runs/namm
      choices:
        app: namm
        protocol: before_question
        experiment: smoke
        app/smoke: namm
        baselines: none
        auxiliary_loss: none
        evolution: sep_cma_es
        evaluator: generation
        policy: linear
        selection: topk
        features: head_cues
        task: surnames
        model: tiny_llama
        hydra/env: default
        hydra/callbacks: null
        hydra/job_logging: default
        hydra/hydra_logging: default
        hydra/hydra_help: default
        hydra/help: default
        hydra/sweeper: basic
        hydra/launcher: basic
        hydra/output: default
    verbose: false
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
