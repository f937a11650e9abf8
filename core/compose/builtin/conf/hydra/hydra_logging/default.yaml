# Logs the progress of a sweep to standard output.
version: 1
formatters:
  simple: {format: '[%(asctime)s][HYDRA] %(message)s'}
handlers:
  console: {class: logging.StreamHandler, formatter: simple, stream: 'ext://sys.stdout'}
root: {level: INFO, handlers: [console]}
loggers:
  logging_example: {level: DEBUG}
disable_existing_loggers: false
