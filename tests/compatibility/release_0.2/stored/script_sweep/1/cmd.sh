#!/bin/sh
export LADON_PLUGIN_PATH=/srv/plugins
cd /srv/runs &&
  exec /opt/python/bin/python -B -m ladon script.py hydra.sweep.dir=script_sweep optim=sgd x=2 broken=2 hydra.mode=RUN 'hydra.job={id:1,num:1}' hydra.run.dir=/srv/runs/script_sweep/1 "$@"
