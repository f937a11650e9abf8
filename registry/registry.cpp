#include <ladon/registry.h>

#include "registry/catalog.h"
#include "registry/instantiator.h"

namespace ladon {

Target& Target::help(std::string text) {
  help_ = std::move(text);
  return *this;
}

Target& Target::alias(std::string name) {
  names_.push_back(std::move(name));
  return *this;
}

Registry::Registry(std::vector<std::filesystem::path> plugin_folders)
    : catalog_(std::make_shared<Catalog>(std::move(plugin_folders))),
      instantiator_(std::make_unique<Instantiator>(*catalog_)) {}

Registry::~Registry() = default;

Target& Registry::add_target(std::string name, const std::type_info& interface, std::function<Target::Draft()> draft) {
  Target target;
  target.interface_ = &interface;
  target.draft_ = std::move(draft);
  return catalog_->add(std::move(target.alias(std::move(name))));
}

void Registry::add_resolver(std::string name, Resolver resolver) {
  catalog_->add(std::move(name), std::move(resolver));
}

void Registry::on_job(std::function<void(const Job&)> prepare) { catalog_->add(std::move(prepare)); }

Object Registry::build(const Config& node, const std::type_info& interface, const Arguments& arguments) {
  return instantiator_->build(node, interface, arguments);
}

Builder::Deferred Registry::defer(const Config& node, const std::type_info& interface) {
  return instantiator_->defer(node, interface);
}

void* Registry::build_unique(const Config& node, const std::type_info& interface) {
  return instantiator_->build_unique(node, interface);
}

std::string Registry::interface_of(const Config& node) { return catalog_->interface_of(node); }

Value Registry::recipe(const std::shared_ptr<const void>& object) const {
  return instantiator_->operative().recipe(object);
}

}  // namespace ladon
