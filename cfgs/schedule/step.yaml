_target_: ladon.train.Warmup
steps: 0 # of warm-up
then:
  _target_: ladon.train.StepDecay
  every: 300
  gamma: 0.1
