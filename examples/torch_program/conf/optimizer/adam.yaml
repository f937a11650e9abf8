_target_: Adam
lr: 0.01
