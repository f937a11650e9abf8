add_subdirectory(data/table)

ladon_add_shipped_plugin(train
  SOURCES
    failures.cpp layer_learner.cpp learner.cpp model_trainer.cpp plugin.cpp sampler.cpp settings.cpp training.cpp
    callbacks/best.cpp callbacks/checkpoints.cpp callbacks/ema.cpp callbacks/logging.cpp callbacks/stopping.cpp
    callbacks/throughput.cpp loop/interval.cpp loop/loop.cpp
    data/build_data.cpp data/csv.cpp data/evaluation_sample.cpp data/folder_cache.cpp data/record_template.cpp
    data/record_survey.cpp data/source_files.cpp data/spool.cpp data/synthetic.cpp data/text.cpp data/token_cache.cpp
    data/record_messages.cpp data/token_data.cpp data/token_file.cpp
    engines/collectives.cpp engines/data_parallel.cpp engines/link.cpp engines/partition.cpp engines/pipeline.cpp
    engines/shards.cpp engines/stage.cpp
    metrics/classes.cpp metrics/classification.cpp metrics/measurements.cpp metrics/tally.cpp
    module/autocast.cpp module/datasets.cpp module/feed.cpp module/loss_scaler.cpp module/module_learner.cpp
    module/module_step.cpp module/own_loop.cpp module/parameters.cpp module/replicas.cpp
    module/loader.cpp module/stream_feed.cpp module/stream_reader.cpp
    optim/curves.cpp optim/groups.cpp optim/optimizers.cpp optim/rules.cpp optim/schedulers.cpp optim/updater.cpp
    parts/mlp.cpp parts/objectives.cpp parts/optimizers.cpp parts/schedules.cpp
    nn/losses.cpp nn/stateless_layers.cpp nn/weighted_layers.cpp
    tuning/frozen_weights.cpp tuning/init_from.cpp tuning/lora.cpp tuning/mismatch.cpp tuning/model_weights.cpp
    tuning/options.cpp tuning/stray_leaves.cpp tuning/torch_script.cpp
  USES ladon_torch
  LIBRARIES ladon_digest ladon_hub ladon_table nlohmann_json::nlohmann_json)
