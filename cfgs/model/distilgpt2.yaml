# A small GPT-2. The first run downloads 350 MB from the Hugging Face hub.
name: distilbert/distilgpt2
dtype: float32
context_length: 1024
