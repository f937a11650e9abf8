#!/bin/sh
cd /srv/runs &&
  exec ladon --config-path conf --config-name config hydra.sweep.dir=search hydra/sweeper=optuna hydra.sweeper.n_trials=2 ladon.objective=loss x=0.03148833148170018 hydra.mode=RUN 'hydra.job={id:1,num:1}' hydra.run.dir=/srv/runs/search/1 -- sh -c '[ $1 != $3 ] && echo "{\"loss\": $1, \"lr\": $2}" >"$LADON_OUTPUT_DIR/metrics.json"' sh '${x}' '${optim.lr}' '${broken}' "$@"
