#include <spdlog/spdlog.h>

#include <ladon/ladon.h>

namespace {

class Speaker final : public ladon::App {
 public:
  ladon::Metrics run(ladon::Job& /*job*/) override {
    spdlog::warn("from spdlog {}", 1);
    ladon::log::info("from ladon 2");
    return {};
  }
};

}  // namespace

LADON_PLUGIN(registry) { registry.add<ladon::App, Speaker>("demo.Speaker"); }
