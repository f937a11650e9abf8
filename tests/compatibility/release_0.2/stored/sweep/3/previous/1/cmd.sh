#!/bin/sh
export LADON_PLUGIN_PATH=/srv/plugins
for word; do [ "$word" = -- ] && break; done
[ $# -gt 0 ] && [ "$word" = -- ] ||
  set -- "$@" -- sh job.sh '${x}' '${optim.lr}' '${seed}' '${broken}'
cd /srv/runs &&
  exec ladon --config-path conf --config-name config hydra.sweep.dir=sweep ladon.objective=loss optim=sgd x=2 seed=1 broken=2 hydra.mode=RUN 'hydra.job={id:3,num:3}' hydra.run.dir=/srv/runs/sweep/3 "$@"
