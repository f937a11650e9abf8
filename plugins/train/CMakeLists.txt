ladon_add_shipped_plugin(train
  SOURCES
    data/csv.cpp data/csv_reader.cpp data/folder_cache.cpp data/record_template.cpp data/source_files.cpp
    data/synthetic.cpp data/text.cpp data/token_examples.cpp
    parallel/collectives.cpp parallel/data_parallel.cpp parallel/link.cpp parallel/partition.cpp parallel/pipeline.cpp
    parallel/stage.cpp
    parts/mlp.cpp parts/objectives.cpp parts/optimizers.cpp parts/schedules.cpp
    learner.cpp plugin.cpp sampler.cpp settings.cpp training.cpp
  USES ladon_torch
  LIBRARIES nlohmann_json::nlohmann_json)
