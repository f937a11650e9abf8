#!/bin/sh
export LADON_PLUGIN_PATH=/srv/plugins
cd /srv/runs &&
  exec ladon -cn train schedule=constant batch_size=4 validate_every=2 keep_checkpoints=0 cache_dir=cache -cd conf experiment=module max_steps=10 hydra.run.dir=module "$@"
