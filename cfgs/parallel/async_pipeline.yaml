# A pipeline that stays full from step to step. In return each gradient is one step old.
defaults:
  - pipeline
  - _self_

asynchronous: true
drain_every: 16 # steps between two looks for a signal
