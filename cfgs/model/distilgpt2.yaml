# @package _global_
# A small GPT-2. The first run downloads 350 MB from the Hugging Face hub.
model:
  name: distilbert/distilgpt2
  dtype: float32
  context_length: 1024
  add_bos_token: auto # only if transformers adds it
  chat_template: auto # the model's own, if it has one; null: plain prompts

memory_evaluator:
  add_bos_token: ${model.add_bos_token}
  chat_template: ${model.chat_template}
