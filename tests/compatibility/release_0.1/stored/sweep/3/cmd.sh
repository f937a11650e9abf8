#!/bin/sh
cd /srv/runs &&
  exec ladon --config-path conf --config-name config hydra.sweep.dir=sweep optim=adam x=2 broken=2 hydra.mode=RUN 'hydra.job={id:3,num:3}' hydra.run.dir=/srv/runs/sweep/3 -- sh -c '[ $1 != $3 ] && echo "{\"loss\": $1, \"lr\": $2}" >"$LADON_OUTPUT_DIR/metrics.json"' sh '${x}' '${optim.lr}' '${broken}' "$@"
