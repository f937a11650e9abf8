#!/bin/sh
cd /srv/runs &&
  exec ladon -cn namm experiment=smoke baselines=none max_iters=2 keep_checkpoint_every=null hydra.run.dir=namm "$@"
