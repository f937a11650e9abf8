_target_: ladon.train.Warmup
steps: 0 # of warm-up
then:
  _target_: ladon.train.Constant
