# @package _global_
# A real model that runs on a CPU. The first run downloads 270 MB from the Hugging Face hub.
model:
  name: HuggingFaceTB/SmolLM2-135M-Instruct
  dtype: float32
  context_length: 8192
  add_bos_token: auto # only if transformers adds it
  chat_template: auto # the model's own, if it has one; null: plain prompts

memory_evaluator:
  add_bos_token: ${model.add_bos_token}
  chat_template: ${model.chat_template}
