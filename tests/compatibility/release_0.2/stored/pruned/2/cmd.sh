#!/bin/sh
export LADON_PLUGIN_PATH=/srv/plugins
for word; do [ "$word" = -- ] && break; done
[ $# -gt 0 ] && [ "$word" = -- ] ||
  set -- "$@" -- sh job.sh '${x}' '${optim.lr}' '${seed}' '${broken}'
cd /srv/runs &&
  exec ladon --config-path conf --config-name config hydra/sweeper=optuna hydra.sweeper.n_jobs=1 hydra.sweeper.sampler.seed=0 hydra.sweep.dir=pruned hydra.sweeper.n_trials=3 ladon.objective=loss x=2.008702965616339 seed=0 hydra.mode=RUN 'hydra.job={id:2,num:2}' hydra.run.dir=/srv/runs/pruned/2 "$@"
