#!/bin/sh
cd /srv/runs &&
  exec /opt/ladon/bin/ladon -cn train network=gpt2 network.hidden_size=4 network.layers=1 optimizer=sgd data=text data.train=notes.txt data.tokenizer.name=model data.context_length=8 schedule=constant keep_checkpoints=0 max_steps=2 hydra.run.dir=text "$@"
