#!/bin/sh
cd /srv/runs &&
  exec ladon --config-path conf --config-name config hydra.sweep.dir=search hydra/sweeper=optuna hydra.sweeper.n_trials=2 ladon.objective=loss x=0.6411419298839854 hydra.mode=RUN 'hydra.job={id:0,num:0}' hydra.run.dir=/srv/runs/search/0 -- sh -c '[ $1 != $3 ] && echo "{\"loss\": $1, \"lr\": $2}" >"$LADON_OUTPUT_DIR/metrics.json"' sh '${x}' '${optim.lr}' '${broken}' "$@"
