# The keys of the hydra node, with Hydra's types and defaults.
!record
defaults:
  - output: default
  - launcher: basic
  - sweeper: basic
  - help: default
  - hydra_help: default
  - hydra_logging: default
  - job_logging: default
  - callbacks: null
  - env: default
mode: !choice:RUN/MULTIRUN? null
searchpath: !list:str []
run: !record
  dir: !str ???
sweep: !record
  dir: !str ???
  subdir: !str ???
hydra_logging: !map ???
job_logging: !map ???
sweeper: ???
launcher: ???
callbacks: !map {}
help: !record
  app_name: !str ???
  header: !str ???
  footer: !str ???
  template: !str ???
hydra_help: !record
  hydra_help: !str ???
  template: !str ???
output_subdir: !str? .hydra
overrides: !record
  hydra: !list:str []
  task: !list:str []
job: !record
  name: !str ???
  chdir: !bool? null
  override_dirname: !str ???
  id: !str ???
  num: !int ???
  config_name: !str? ???
  env_set: !map:str {}
  env_copy: !list:str []
  config: !record
    override_dirname: !record
      kv_sep: !str '='
      item_sep: !str ','
      exclude_keys: !list:str []
runtime: !record
  version: !str ???
  version_base: !str ???
  cwd: !str ???
  config_sources: !list ???
  output_dir: !str ???
  choices: !map {}
verbose: false
