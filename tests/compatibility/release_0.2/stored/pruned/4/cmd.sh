#!/bin/sh
export LADON_PLUGIN_PATH=/srv/plugins
for word; do [ "$word" = -- ] && break; done
[ $# -gt 0 ] && [ "$word" = -- ] ||
  set -- "$@" -- sh job.sh '${x}' '${optim.lr}' '${seed}' '${broken}'
cd /srv/runs &&
  exec ladon --config-path conf --config-name config hydra/sweeper=optuna hydra.sweeper.n_jobs=1 hydra.sweeper.sampler.seed=0 hydra.sweep.dir=pruned hydra.sweeper.n_trials=3 ladon.objective=loss x=8.482700415899014 seed=0 hydra.mode=RUN 'hydra.job={id:4,num:4}' hydra.run.dir=/srv/runs/pruned/4 "$@"
