#!/bin/sh
cd /srv/runs &&
  exec /opt/ladon/bin/ladon -cn namm experiment=smoke model=smollm2 model.name=model evaluator=likelihood baselines=none keep_checkpoint_every=null eval_samples_batch_size=4 max_iters=0 hydra.run.dir=questions "$@"
