_target_: ladon.train.Sgd
lr: 0.05
momentum: 0.9
nesterov: false
weight_decay: 0.0
