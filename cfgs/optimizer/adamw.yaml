_target_: ladon.train.AdamW
lr: 0.003 # fine-tuning wants about 5e-5
betas: [0.9, 0.999]
eps: 1.0e-8
weight_decay: 0.01
decay_vectors: false # spares biases and the scales of norms
