# What --hydra-help prints.
template: |
  ladon reads the config trees of Hydra ${hydra.runtime.version_base}.

  == Flags ==
  $FLAGS_HELP
  == Configuration groups ==
  Choose an option as in hydra/job_logging=stdout.

  $HYDRA_CONFIG_GROUPS
  '--cfg hydra' and '--cfg ladon' show the settings that result.
