#!/bin/sh
export LADON_PLUGIN_PATH=/srv/plugins
for word; do [ "$word" = -- ] && break; done
[ $# -gt 0 ] && [ "$word" = -- ] ||
  set -- "$@" -- sh job.sh '${x}' '${optim.lr}' '${seed}' '${broken}'
cd /srv/runs &&
  exec ladon --config-path conf --config-name config hydra.sweep.dir=sweep ladon.objective=loss optim=adam x=1 seed=1 broken=2 hydra.mode=RUN 'hydra.job={id:5,num:5}' hydra.run.dir=/srv/runs/sweep/5 "$@"
