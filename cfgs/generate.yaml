# Streams the text that a model writes while a policy prunes its KV cache, and shows what was kept in cache.html:
#   ladon -cn generate model=smollm2 policy=h2o cache_size=128 prompt_file=FILE 'question=Who left?'
defaults:
  - _self_
  - model: tiny_llama
  - policy: streaming_llm
  - experiment: null # `saved` takes an evolved policy from memory_policy.file
  - protocol: periodic

ladon:
  app: generate
  print: nothing

# Standard output gets the text alone.
hydra:
  job_logging:
    handlers:
      console:
        stream: ext://sys.stderr

prompt: null # with a chat template, the user's message
prompt_file: null # in place of that, a file in UTF-8
question: null # follows the prompt after a blank line
max_new_tokens: 64

seed: 0
device: cpu

update_every: 32 # tokens between evictions
compress_after: null # `context` or `question`: an eviction once the prompt, or the question, is read
cache_size: 256 # the most tokens that a head keeps at an eviction; null: no limit
compression_ratio: null # in place of cache_size, the share of the tokens that is evicted
hidden_size: 4 # of bam, attention and mlp

request:
  prompt: ${prompt}
  prompt_file: ${prompt_file}
  question: ${question}
  max_new_tokens: ${max_new_tokens}
  device: ${device}
  dtype: ${model.dtype}
  # The prompt if none is given, in the form that the tiny Llama knows.
  example: "Notes: The road looks wet. Ada Berg left. The river stays quiet. The market grows busy. Omar Shah called.
    The tower seems dark. The field looks empty. Lena Cruz wrote. The bridge stays cold. The garden grows warm.
    The forest seems bright. The station looks busy. The harbour stays quiet.\nFull name: Ada"

memory_model:
  _target_: ladon.memory.MemoryModel
  model: ${pretrained_llm}
  memory_policy: ${memory_policy}
  update_every: ${update_every}
  compress_after: ${compress_after}

# It builds the prompt, as in a test.
memory_evaluator:
  _target_: ladon.memory.GenerationEvaluator
  model: ${memory_model}
  tokenizer: ${tokenizer}
  max_conditioning_length: ${model.context_length}
  max_gen_tokens: ${max_new_tokens}

pretrained_llm:
  _target_: ladon.lm.PretrainedModel
  name: ${model.name}

tokenizer:
  _target_: ladon.lm.PretrainedTokenizer
  name: ${model.name}
