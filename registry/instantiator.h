#pragma once

#include <map>
#include <memory>
#include <string>
#include <typeindex>
#include <vector>

#include <ladon/registry.h>

#include "registry/catalog.h"
#include "registry/operative.h"

namespace ladon {

/// Builds the object that a config node names. It is Registry's other half, beside Catalog.
class Instantiator {
 public:
  explicit Instantiator(Catalog& catalog) : catalog_(catalog) {}
  static Instantiator& of(const Registry& registry) { return *registry.instantiator_; }

  Object build(const Config& use, const std::type_info& interface, const Arguments& arguments);
  void* build_unique(const Config& use, const std::type_info& interface);
  Builder::Deferred defer(const Config& use, const std::type_info& interface);
  /// The job that the preparations receive. It must outlive every later build. `_shared_` objects last until the next
  /// call.
  void set_job(const Job* job);
  Operative& operative() { return operative_; }

 private:
  class ArgumentBuilder;

  struct Kept {
    Value node;  ///< Keeps the map alive, so that no other node gets the address in its identity.
    Object object;
    Arguments arguments;
  };
  /// A node is known by its key and its content, since a job sees one tree through several roots.
  using KeptObjects = std::map<std::pair<std::string, const Map*>, Kept>;

  /// The owner is the object in progress, which needs this one as an argument.
  enum class Caller : std::uint8_t { program, owner, factory };

  struct Request {
    const Config& use;
    const std::type_info& interface;
    const Arguments& arguments;
    Caller caller = Caller::program;
    KeptObjects* nested = nullptr;  ///< Where a partial keeps the objects that are nested in it.
    bool is_unique = false;
  };

  void prepare();
  const std::string& name_of(const std::type_info& interface);
  Object build(const Request& request);
  void* build_unique(const Config& use, const std::type_info& interface, Caller caller);
  Object construct(const Request& request, const Config& node, const Target& target, const std::string& name,
                   bool is_recursive, Operative::Place place);

  Catalog& catalog_;
  const Job* job_ = nullptr;
  std::size_t prepared_ = 0;
  std::vector<std::string> in_progress_;  // The keys of nodes, outermost first.
  KeptObjects shared_;
  Operative operative_;
  std::map<std::type_index, std::string> interface_names_;  // Demangling is slow.
};

}  // namespace ladon
