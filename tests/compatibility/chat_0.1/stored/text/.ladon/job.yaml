format: 1
started_us: 1798565930533346
command:
- /opt/ladon/bin/ladon
- -cn
- train
- network=gpt2
- network.hidden_size=4
- network.layers=1
- optimizer=sgd
- data=text
- data.train=notes.txt
- data.tokenizer.name=model
- data.context_length=8
- schedule=constant
- keep_checkpoints=0
- max_steps=2
- hydra.run.dir=text
config:
  ladon:
    app: train
    nprocs: 1
    threads: null
    tf32: false
    rank_timeout_s: null
    max_restarts: 0
    rendezvous: null
    wait_for_debugger: []
    loggers: []
    share_dir: /opt/ladon/share/ladon
    objective: null
    direction: null
    sweep:
      fail_fast: false
      retries: 0
      timeout_s: null
      grace_s: 30.0
  hydra:
    run:
      dir: text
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
      - hydra.run.dir=text
      - hydra.mode=RUN
      task:
      - network=gpt2
      - network.hidden_size=4
      - network.layers=1
      - optimizer=sgd
      - data=text
      - data.train=notes.txt
      - data.tokenizer.name=model
      - data.context_length=8
      - schedule=constant
      - keep_checkpoints=0
      - max_steps=2
    job:
      name: ladon
      chdir: null
      override_dirname: data.context_length=8,data.tokenizer.name=model,data.train=notes.txt,data=text,keep_checkpoints=0,max_steps=2,network.hidden_size=4,network.layers=1,network=gpt2,optimizer=sgd,schedule=constant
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
      output_dir: /srv/runs/text
      choices:
        app: train
        experiment: null
        parallel: ddp
        schedule: constant
        optimizer: sgd
        data: text
        network: gpt2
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
