#!/bin/sh
cd /srv/runs &&
  exec ladon -cn train data=csv data.train=prices.csv data.target=y data.task=regression 'network.hidden_sizes=[4]' schedule=constant keep_checkpoints=0 eval_examples=2 max_steps=10 hydra.run.dir=table "$@"
