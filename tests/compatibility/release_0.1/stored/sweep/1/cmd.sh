#!/bin/sh
cd /srv/runs &&
  exec ladon --config-path conf --config-name config hydra.sweep.dir=sweep optim=sgd x=2 broken=2 hydra.mode=RUN 'hydra.job={id:1,num:1}' hydra.run.dir=/srv/runs/sweep/1 -- sh -c '[ $1 != $3 ] && echo "{\"loss\": $1, \"lr\": $2}" >"$LADON_OUTPUT_DIR/metrics.json"' sh '${x}' '${optim.lr}' '${broken}' "$@"
