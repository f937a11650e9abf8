# @package _global_
# namm.yaml chooses this, so that a shared file such as experiment/smoke.yaml can tell which app runs.
ladon:
  app: namm
