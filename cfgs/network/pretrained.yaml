# A language model to fine-tune. The first run downloads this one, 350 MB, from the Hugging Face hub.
_target_: ladon.lm.FineTune
name: distilbert/distilgpt2 # or a folder, such as RUN/checkpoints/best
dropout: null # the model's own
