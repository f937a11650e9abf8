f1:
  _target_: ladon.train.F1
  average: macro # or weighted, or binary
