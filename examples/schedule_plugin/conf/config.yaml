ladon:
  app: schedules.Preview

hydra:
  callbacks:
    curve:
      _target_: schedules.PointToCurve

batch_size: 512
total: ${steps_for:50000,${batch_size}}

schedule:
  _target_: schedules.Warmup
  then:
    _target_: schedules.Cosine
    peak:
      _target_: schedules.scaled
      _args_: [0.1, "${batch_size}"]
