# @package _global_
network: {_replace_: true, _target_: resnet.ResNet18, classes: 4}
data:
  _replace_: true
  _target_: ladon.train.Datasets
  train: {_target_: resnet.Stripes, count: 640}
  validation: {_target_: resnet.Stripes, count: 64}
  test: {_target_: resnet.Stripes, count: 128}

init_from: timm/resnet18.a1_in1k # the first run downloads 47 MB from the Hugging Face hub
init:
  prefix: trunk.
  strict: false # the file has ImageNet's head, `fc`, and not ours
freeze: ['trunk\..*']
eval_modules: [trunk] # its batch norms keep ImageNet's statistics

optimizer: {lr: 0.01}
schedule: {steps: 2}
batch_size: 16
max_steps: 40
validate_every: 20
