# A module that PyTorch has scripted or traced.
_target_: ladon.train.TorchScript
file: ???
device: ${device}
