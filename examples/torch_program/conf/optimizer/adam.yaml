_target_: ladon.train.Adam
lr: 0.01
