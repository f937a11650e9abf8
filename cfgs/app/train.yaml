# @package _global_
# train.yaml chooses this, so that a shared file such as experiment/smoke.yaml can tell which app runs.
ladon:
  app: train
  direction: ${oc.select:direction,null}
