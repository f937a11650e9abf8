#!/bin/sh
export LADON_PLUGIN_PATH=/srv/plugins
for word; do [ "$word" = -- ] && break; done
[ $# -gt 0 ] && [ "$word" = -- ] ||
  set -- "$@" -- sh job.sh '${x}' '${optim.lr}' '${seed}' '${broken}'
cd /srv/runs &&
  exec ladon --config-path conf --config-name config hydra.sweep.dir=sweep ladon.objective=loss optim=adam x=1 seed=0 broken=2 hydra.mode=RUN 'hydra.job={id:4,num:4}' hydra.run.dir=/srv/runs/sweep/4 "$@"
