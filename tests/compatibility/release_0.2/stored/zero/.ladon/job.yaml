format: 1
started_us: 1798698897146494
command:
- ladon
- -cn
- train
- schedule=constant
- batch_size=4
- validate_every=2
- keep_checkpoints=0
- cache_dir=cache
- data=csv
- data.train=prices.csv
- data.target=price
- data.task=regression
- network.hidden_sizes=[4]
- parallel=zero
- ladon.nprocs=2
- max_steps=10
- hydra.run.dir=zero
config:
  ladon:
    app: train
    nprocs: 2
    threads: null
    tf32: false
    rank_timeout_s: null
    max_restarts: 0
    rendezvous: null
    wait_for_debugger: []
    loggers: []
    print: all
    record_code: true
    share_dir: /opt/ladon/share/ladon
    objective: null
    direction: ${oc.select:direction,null}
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
      dir: zero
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
      - ladon.nprocs=2
      - hydra.run.dir=zero
      - hydra.mode=RUN
      task:
      - schedule=constant
      - batch_size=4
      - validate_every=2
      - keep_checkpoints=0
      - cache_dir=cache
      - data=csv
      - data.train=prices.csv
      - data.target=price
      - data.task=regression
      - network.hidden_sizes=[4]
      - parallel=zero
      - max_steps=10
    job:
      name: ladon
      chdir: null
      override_dirname: batch_size=4,cache_dir=cache,data.target=price,data.task=regression,data.train=prices.csv,data=csv,keep_checkpoints=0,max_steps=10,network.hidden_sizes=[4],parallel=zero,schedule=constant,validate_every=2
      id: ???
      num: ???
      config_name: train
      env_set: {}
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
      output_dir: /srv/runs/zero
      choices:
        app: train
        experiment: null
        parallel: zero
        schedule: constant
        optimizer: adamw
        data: csv
        network: mlp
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
  mode: train
  name: null
  seed: 0
  device: cpu
  backend: null
  dtype: float32
  loss_scaling: {}
  cudnn:
    benchmark: false
  max_steps: 10
  max_epochs: null
  batch_size: 4
  micro_batch_size: null
  shuffle: true
  clip_norm: null
  objective: null
  freeze: []
  eval_modules: []
  lora:
    r: null
    alpha: null
    dropout: 0.0
    target_modules: null
    use_rslora: false
    merge: false
  optimizers: {}
  parameter_groups: {}
  metrics: {}
  callbacks: {}
  log_every: 1
  validate_every: 2
  validate_first: false
  eval_examples: null
  monitor: validation_loss
  direction: null
  patience: null
  min_improvement: 0
  optimized_metric: best_${monitor}
  checkpoint_every: 100
  keep_checkpoints: 0
  init_from: null
  init:
    strict: true
    strip_prefix: ''
    prefix: ''
    revision: null
  fork_from: null
  checkpoint: best
  from_run: null
  cache_dir: cache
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
    target: price
    task: regression
    features: null
    ignore: []
    categorical: []
    missing: null
    delimiter: ','
    decimal: null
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
    _target_: ladon.train.Zero
    bucket_mb: 25
