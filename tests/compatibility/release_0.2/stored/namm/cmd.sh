#!/bin/sh
export LADON_PLUGIN_PATH=/srv/plugins
cd /srv/runs &&
  exec ladon -cn namm experiment=smoke baselines=none max_iters=2 keep_checkpoint_every=null hydra.run.dir=namm protocol=before_question features=head_cues memory_policy.scoring_depths=2 memory_policy.budget_depths=2 '+memory_policy.initial_shares=[1,3]' evolution=sep_cma_es "$@"
