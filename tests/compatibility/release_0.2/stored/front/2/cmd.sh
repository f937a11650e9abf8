#!/bin/sh
export LADON_PLUGIN_PATH=/srv/plugins
for word; do [ "$word" = -- ] && break; done
[ $# -gt 0 ] && [ "$word" = -- ] ||
  set -- "$@" -- sh job.sh '${x}' '${optim.lr}' '${seed}' '${broken}'
cd /srv/runs &&
  exec ladon --config-path conf --config-name config hydra/sweeper=optuna hydra.sweeper.n_jobs=1 hydra.sweeper.sampler.seed=0 hydra.sweep.dir=front hydra.sweeper.n_trials=3 hydra/sweeper/sampler=nsgaii hydra.sweeper.sampler.population_size=3 'ladon.objective=[loss,lr]' 'hydra.sweeper.direction=[minimize,maximize]' x=3.8270041589901327 optim.lr=0.589459489312468 hydra.mode=RUN 'hydra.job={id:2,num:2}' hydra.run.dir=/srv/runs/front/2 "$@"
