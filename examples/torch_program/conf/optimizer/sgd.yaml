_target_: ladon.train.Sgd
lr: 0.05
