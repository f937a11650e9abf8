#include <cstdlib>

#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <yaml-cpp/yaml.h>

#include <ladon/ladon.h>
#include <ladon/spdlog.h>
#include <ladon/yaml_node.h>

int main(int argc, char** argv) {
  if (std::getenv("CAPTURE") != nullptr) ladon::log::capture_spdlog();
  spdlog::info("before the job");
  return ladon::main(argc, argv, {}, [](ladon::Job& job) -> ladon::Metrics {
    spdlog::warn("from spdlog {}", 1);
    spdlog::debug("too detailed");
    ladon::log::info(fmt::format("from ladon {}", 2));
    const YAML::Node node = ladon::to_yaml_node(job.config().resolved());
    const ladon::Config loaded(ladon::from_yaml_node(YAML::Load("{rate: 1e-1}")));
    return {{"product", node["sizes"][1].as<int>() * loaded.get<double>("rate")}};
  });
}
