#!/bin/sh
export LADON_PLUGIN_PATH=/srv/plugins
cd /srv/runs &&
  exec ladon -cn train schedule=constant batch_size=4 validate_every=2 keep_checkpoints=0 cache_dir=cache data=csv data.train=prices.csv data.target=price data.task=regression 'network.hidden_sizes=[4]' parallel=zero ladon.nprocs=2 max_steps=10 hydra.run.dir=zero "$@"
