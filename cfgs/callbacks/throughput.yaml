# Reports the time of a step, in the log and in throughput.csv.
throughput:
  _target_: ladon.train.Throughput
  every: 100 # steps
