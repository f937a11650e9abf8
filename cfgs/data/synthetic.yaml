# Random rows, labelled by a random network.
_target_: ladon.train.Synthetic
features: 16
classes: null # a number makes it a classification
noise: 0.1
train_size: 4096
validation_size: 512
test_size: 512
