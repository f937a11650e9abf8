#!/bin/sh
cd /srv/runs &&
  exec ladon -cn train hydra.run.dir=train 'network.hidden_sizes=[4]' schedule=constant max_steps=10 keep_checkpoints=0 "$@"
