#pragma once

#include <memory>

#include <ladon/job.h>
#include <ladon/train/data.h>

namespace ladon::train {

/// Builds the config's `data`. Its tokenizer's name is `network.name` by default, and here that means the pretrained
/// model wherever `network` has one: under an alias of `name`, at a revision, or inside a plugin's network.
std::shared_ptr<Data> build_data(Job& job);

}  // namespace ladon::train
