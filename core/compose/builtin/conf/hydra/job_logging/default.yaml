# Logs to standard output and to the run folder.
version: 1
formatters:
  simple: {format: '[%(asctime)s][%(name)s][%(levelname)s] - %(message)s'}
handlers:
  console: {class: logging.StreamHandler, formatter: simple, stream: 'ext://sys.stdout'}
  file: {class: logging.FileHandler, formatter: simple, filename: '${hydra.runtime.output_dir}/${hydra.job.name}.log'}
root: {level: INFO, handlers: [console, file]}
disable_existing_loggers: false
