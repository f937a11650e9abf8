# @package hydra.job_logging
# The settings of hydra-colorlog.
version: 1
formatters:
  simple: {format: '[%(asctime)s][%(name)s][%(levelname)s] - %(message)s'}
  colorlog:
    '()': colorlog.ColoredFormatter
    format: '[%(cyan)s%(asctime)s%(reset)s][%(blue)s%(name)s%(reset)s][%(log_color)s%(levelname)s%(reset)s] - %(message)s'
    log_colors: {DEBUG: purple, INFO: green, WARNING: yellow, ERROR: red, CRITICAL: red}
handlers:
  console: {class: logging.StreamHandler, formatter: colorlog, stream: 'ext://sys.stdout'}
  file: {class: logging.FileHandler, formatter: simple, filename: '${hydra.job.name}.log'}
root: {level: INFO, handlers: [console, file]}
disable_existing_loggers: false
