auc:
  _target_: ladon.train.Auc
