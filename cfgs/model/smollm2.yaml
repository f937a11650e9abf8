# A real model that runs on a CPU. The first run downloads 270 MB from the Hugging Face hub.
name: HuggingFaceTB/SmolLM2-135M-Instruct
dtype: float32
context_length: 8192
