# @package _global_
# A few seconds through every step, to see that all is in place. Each app has its own settings for that.
defaults:
  - /app/smoke: ${app}
