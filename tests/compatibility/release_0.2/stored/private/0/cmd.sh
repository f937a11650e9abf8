#!/bin/sh
export LADON_PLUGIN_PATH=/srv/plugins
for word; do [ "$word" = -- ] && break; done
[ $# -gt 0 ] && [ "$word" = -- ] ||
  set -- "$@" -- sh job.sh '${x}' '${optim.lr}' '${seed}' '${broken}'
cd /srv/runs &&
  exec ladon --config-path conf --config-name config hydra.sweep.dir=private optim=private x=1 broken=2 hydra.mode=RUN 'hydra.job={id:0,num:0}' hydra.run.dir=/srv/runs/private/0 "$@"
