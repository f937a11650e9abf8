_target_: SGD
lr: 0.05
