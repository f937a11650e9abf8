# Logs bare messages to standard output.
version: 1
formatters:
  simple: {format: '%(message)s'}
handlers:
  console: {class: logging.StreamHandler, formatter: simple, stream: 'ext://sys.stdout'}
root: {level: INFO, handlers: [console]}
disable_existing_loggers: false
