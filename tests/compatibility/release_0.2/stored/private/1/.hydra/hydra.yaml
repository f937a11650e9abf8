hydra:
  run:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S}
  sweep:
    dir: private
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
  mode: MULTIRUN
  searchpath: []
  callbacks: {}
  output_subdir: .hydra
  overrides:
    hydra:
    - hydra.sweep.dir=private
    - hydra.mode=MULTIRUN
    task:
    - optim=private
    - x=2
    - broken=2
  job:
    name: ladon
    chdir: null
    override_dirname: broken=2,optim=private,x=2
    id: '1'
    num: 1
    config_name: config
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
    - path: /srv/runs/conf
      schema: file
      provider: main
    - path: ''
      schema: structured
      provider: schema
    output_dir: /srv/runs/private/1
    choices:
      optim: private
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
