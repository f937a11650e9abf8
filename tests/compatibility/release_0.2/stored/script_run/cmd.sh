#!/bin/sh
export LADON_PLUGIN_PATH=/srv/plugins
cd /srv/runs &&
  exec /opt/python/bin/python -B -m ladon script.py hydra.run.dir=script_run broken=3 "$@"
