# What --help prints. It fills in $APP_CONFIG_GROUPS, $HYDRA_CONFIG_GROUPS, $CONFIG and $FLAGS_HELP.
app_name: ${hydra.job.name}
header: |
  Usage: ${hydra.help.app_name} [FLAGS] [KEY=VALUE ...]
footer: |
  --hydra-help lists the groups that set up logging, launching and sweeping.
template: |
  ${hydra.help.header}
  == Flags ==
  $FLAGS_HELP
  == Configuration groups ==
  Choose an option with GROUP=OPTION.

  $APP_CONFIG_GROUPS
  == Config ==
  Change any value with KEY=VALUE, as in optim.lr=0.1.

  $CONFIG
  ${hydra.help.footer}
