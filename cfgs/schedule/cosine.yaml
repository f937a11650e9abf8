_target_: ladon.train.Warmup
steps: 10 # of warm-up
then:
  _target_: ladon.train.Cosine
  final_factor: 0.0
