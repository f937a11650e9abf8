#!/usr/bin/env bash
# How release 0.1 made stored/. Run in an empty folder, with that release's ladon on the PATH.
# shellcheck disable=SC2016
set -eu

mkdir -p conf/optim
echo '{defaults: [optim: sgd, _self_], x: 3, broken: -1}' >conf/config.yaml
echo 'lr: 0.5' >conf/optim/sgd.yaml
echo 'lr: 0.25' >conf/optim/adam.yaml
tree=(-cp conf -cn config)
job=(-- sh -c '[ $1 != $3 ] && echo "{\"loss\": $1, \"lr\": $2}" >"$LADON_OUTPUT_DIR/metrics.json"' sh '${x}' '${optim.lr}' '${broken}')
ladon "${tree[@]}" hydra.run.dir=run "${job[@]}"
ladon "${tree[@]}" hydra.sweep.dir=sweep -m optim=sgd,adam x=1,2 broken=2 "${job[@]}" || true
ladon "${tree[@]}" hydra.sweep.dir=search -m 'x=interval(0,1)' hydra/sweeper=optuna hydra.sweeper.n_trials=2 \
  ladon.objective=loss "${job[@]}"

ladon -cn train hydra.run.dir=train 'network.hidden_sizes=[4]' schedule=constant max_steps=10 keep_checkpoints=0
namm=(-cn namm experiment=smoke baselines=none max_iters=2 keep_checkpoint_every=null)
ladon "${namm[@]}" hydra.run.dir=namm
ladon "${namm[@]}" hydra.run.dir=whole policy=bam evolution=sep_cma_es
mkdir bam
cp whole/{policy.safetensors,metrics.json} bam

rm -r conf whole
find . -name '*.log' -delete
