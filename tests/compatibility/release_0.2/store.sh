#!/usr/bin/env bash
# How release 0.2 made stored/. Run in an empty folder, with that release's ladon on the PATH, a python that has Hydra
# and that release's package, and plugin.cpp built into the folder LADON_PLUGIN_PATH.
# shellcheck disable=SC2016
set -eu

mkdir -p conf/optim expected
echo '{defaults: [optim: sgd, _self_], x: 3, seed: 0, broken: -1, user: "${oc.env:STORED_USER,nobody}"}' \
  >conf/config.yaml
echo 'lr: 0.5' >conf/optim/sgd.yaml
tree=(-cp conf -cn config)

# A job that logs a curve. If the file `slow` exists, one with an x of 8 or more waits for the pruner.
cat >job.sh <<'EOF'
[ "$1" != "$4" ] || exit 1
{ echo step,loss; seq -f "%g,$1" 8; } >"$LADON_OUTPUT_DIR/rows"
head -n 6 "$LADON_OUTPUT_DIR/rows" >"$LADON_OUTPUT_DIR/metrics.csv"
if [ -e slow ] && [ "${1%.*}" -ge 8 ]; then sleep 60; fi
mv "$LADON_OUTPUT_DIR/rows" "$LADON_OUTPUT_DIR/metrics.csv"
echo "{\"loss\": $1, \"lr\": $2, \"noisy\": $3}" >"$LADON_OUTPUT_DIR/metrics.json"
EOF
job=(-- sh job.sh '${x}' '${optim.lr}' '${seed}' '${broken}')

# A run that read a variable and a file, in a checkout with an uncommitted change.
echo first >code.txt
git init --quiet
git add code.txt
git -c user.name=ladon -c user.email=ladon@example.org commit --quiet --message 'Add the code'
echo second >code.txt
STORED_USER=one ladon "${tree[@]}" hydra.run.dir=run "${job[@]}"

# A sweep in that checkout, with a private option and a job that failed.
echo 'lr: 0.75' >conf/optim/private.yaml
chmod 600 conf/optim/private.yaml
ladon "${tree[@]}" hydra.sweep.dir=private -m optim=private x=1,2 broken=2 "${job[@]}" || true
rm -rf .git code.txt conf/optim/private.yaml

# A sweep that was killed while its jobs waited in the queue of the cluster `far`. Scripts stand in for SLURM's tools.
mkdir slurm
printf '#!/bin/sh\n' >slurm/scontrol
printf '#!/bin/sh\necho "7;far"\n' >slurm/sbatch
printf '#!/bin/sh\nkill -KILL $PPID\n' >slurm/squeue
chmod +x slurm/*
PATH=$PWD/slurm:$PATH SLURM_CLUSTERS=near,far \
  ladon "${tree[@]}" hydra.sweep.dir=queued -m hydra/launcher=submitit_slurm x=1,2 "${job[@]}" || true
rm -r slurm

# A grid with replicates that has grown by a later option, with a job that ran twice and jobs that failed.
ladon "${tree[@]}" hydra.sweep.dir=sweep -m 'optim=choice(sgd)' x=1,2 seed=0,1 broken=2 ladon.objective=loss \
  "${job[@]}" || true
echo 'lr: 0.25' >conf/optim/adam.yaml
ladon --resume sweep optim=sgd,adam --rerun 0 || true

# A pruned search with replicates, and a search for two objectives.
search=(-m hydra/sweeper=optuna hydra.sweeper.n_jobs=1 hydra.sweeper.sampler.seed=0 'x=interval(1,9)')
touch slow
ladon "${tree[@]}" "${search[@]}" hydra.sweep.dir=pruned hydra.sweeper.n_trials=3 ladon.objective=loss seed=0,1 \
  'ladon.sweep.replicates=[seed]' ladon.sweep.pruner=asha "${job[@]}"
rm slow
ladon "${tree[@]}" "${search[@]}" hydra.sweep.dir=front hydra.sweeper.n_trials=3 hydra/sweeper/sampler=nsgaii \
  hydra.sweeper.sampler.population_size=3 'optim.lr=interval(0,1)' 'ladon.objective=[loss,lr]' \
  'hydra.sweeper.direction=[minimize,maximize]' "${job[@]}"

# A script's job and its sweep, with an entry of the ConfigStore.
cat >script.py <<'EOF'
import hydra
from hydra.core.config_store import ConfigStore

ConfigStore.instance().store(group="optim", name="stored", node={"lr": 0.125})


@hydra.main("conf", "config", version_base=None)
def main(config):
    assert config.x != config.broken
    return {"loss": config.x * config.optim.lr}


if __name__ == "__main__":
    main()
EOF
python -B -m ladon script.py hydra.run.dir=script_run broken=3 || true
python -B -m ladon script.py hydra.sweep.dir=script_sweep -m optim=sgd,stored x=1,2 broken=2 || true

# Usage: train NAME OVERRIDE... Stores a run of 10 steps, and the results of the same run with 20.
train() {
  local common=(-cn train schedule=constant batch_size=4 validate_every=2 keep_checkpoints=0 cache_dir=cache "${@:2}")
  ladon "${common[@]}" max_steps=10 "hydra.run.dir=$1"
  ladon "${common[@]}" max_steps=20 hydra.run.dir=whole
  mv whole/metrics.json "expected/$1.json"
  rm -r whole
}
mkdir conf/experiment
cat >conf/experiment/own.yaml <<'EOF'
# @package _global_
network: {_replace_: true, _target_: own.Net}
data:
  _replace_: true
  _target_: ladon.train.Datasets
  train: {_target_: own.Points, count: 24}
  validation: {_target_: own.Numbered}
  test: {_target_: own.made_points}
EOF
cat >conf/experiment/module.yaml <<'EOF'
# @package _global_
defaults: [own, /callbacks: ema, _self_]
network: {_target_: own.Turns}
optimizers:
  head: {}
  body:
    parameters: ['trunk\..*', 'norm\..*']
    optimizer: {_target_: torch.optim.RMSprop, lr: 0.01, momentum: 0.5}
    schedule: {_target_: torch.optim.lr_scheduler.ReduceLROnPlateau, factor: 0.5, patience: 1, threshold: 0.9}
metrics: {worst: {_target_: own.WorstError}}
callbacks: {counter: {_target_: own.Counter}}
EOF
train module -cd conf experiment=module
train stream -cd conf experiment=own network._target_=own.made_net 'data.train={_replace_:true,_target_:own.Stream}'
train renewed -cd conf experiment=own network._target_=own.Network 'data.train={_replace_:true,_target_:own.Renewed}'
train scaled -cd conf experiment=own dtype=float16 '+loss_scaling={init_scale:4,growth_interval:3}'

{
  echo id,colour,size,price
  for row in $(seq 40); do echo "$row,c$((row % 3)),$((row % 7 ? row : 0)),$((1000 * row + 50 * (row % 3)))"; done
} | sed 's/,0,/,NA,/' >prices.csv
table=(data=csv data.train=prices.csv data.target=price data.task=regression 'network.hidden_sizes=[4]')
ladon -cn train mode=preprocess cache_dir=cache hydra.run.dir=scratch "${table[@]}"
train zero "${table[@]}" parallel=zero ladon.nprocs=2

# A frozen layer, an adapter, and token files with and without a mask.
seq -f 'Line %g has a few words.' 30 >text.txt
seq -f '{"messages": [{"role": "user", "content": "%g?"}, {"role": "assistant", "content": "Yes."}]}' 20 >chat.jsonl
llama=(network=llama network.layers=1 network.hidden_size=4 network.inner_size=4 network.heads=1 network.kv_heads=1)
train frozen "${llama[@]}" data=text data.train=text.txt data.context_length=16 "freeze=['.*embed.*']"
cp frozen/checkpoints/last/model.safetensors base.safetensors
train lora "${llama[@]}" data=chat data.train=chat.jsonl init_from=base.safetensors lora.r=2 \
  'data.chat_template={user:{before:"Q:"},assistant:{before:" A:",after:"{eos}"}}'

# A policy with a compression ratio, the layers' shares, scorers by depth and the heads' traits.
ladon -cn namm experiment=smoke baselines=none max_iters=2 keep_checkpoint_every=null hydra.run.dir=namm \
  protocol=before_question features=head_cues memory_policy.scoring_depths=2 memory_policy.budget_depths=2 \
  '+memory_policy.initial_shares=[1,3]' evolution=sep_cma_es

rm -r conf scratch ./*/checkpoints/previous
find . '(' -name '*.log' -o -name '*.html' ')' -delete

# No path of the machine stays.
prefix=$(dirname "$(dirname "$(realpath "$(command -v ladon)")")")
python=$(python -c 'import sys; print(sys.prefix)')
grep -rlIZ / . | xargs -0 sed -i -e "s|$PWD|/srv/runs|g" -e "s|$LADON_PLUGIN_PATH|/srv/plugins|g" \
  -e "s|$prefix|/opt/ladon|g" -e "s|$python|/opt/python|g"
