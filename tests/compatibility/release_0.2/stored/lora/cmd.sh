#!/bin/sh
export LADON_PLUGIN_PATH=/srv/plugins
cd /srv/runs &&
  exec ladon -cn train schedule=constant batch_size=4 validate_every=2 keep_checkpoints=0 cache_dir=cache network=llama network.layers=1 network.hidden_size=4 network.inner_size=4 network.heads=1 network.kv_heads=1 data=chat data.train=chat.jsonl init_from=base.safetensors lora.r=2 'data.chat_template={user:{before:"Q:"},assistant:{before:" A:",after:"{eos}"}}' max_steps=10 hydra.run.dir=lora "$@"
