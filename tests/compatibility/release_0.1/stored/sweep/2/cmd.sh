#!/bin/sh
cd /srv/runs &&
  exec ladon --config-path conf --config-name config hydra.sweep.dir=sweep optim=adam x=1 broken=2 hydra.mode=RUN 'hydra.job={id:2,num:2}' hydra.run.dir=/srv/runs/sweep/2 -- sh -c '[ $1 != $3 ] && echo "{\"loss\": $1, \"lr\": $2}" >"$LADON_OUTPUT_DIR/metrics.json"' sh '${x}' '${optim.lr}' '${broken}' "$@"
