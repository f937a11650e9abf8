#!/bin/sh
cd /srv/runs &&
  exec ladon -cp conf -cn config hydra.run.dir=run -- sh -c '[ $1 != $3 ] && echo "{\"loss\": $1, \"lr\": $2}" >"$LADON_OUTPUT_DIR/metrics.json"' sh '${x}' '${optim.lr}' '${broken}' "$@"
