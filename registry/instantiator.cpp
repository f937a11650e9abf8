#include "registry/instantiator.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/config/tree/limits.h"
#include "registry/directives.h"

namespace ladon {
namespace {

/// Keeps a node on the list of those in progress, where a cycle shows.
class InProgress {
 public:
  InProgress(std::vector<std::string>& keys, const Config& use, std::string key) : keys_(keys) {
    if (keys.size() >= limits::nesting) limits::refuse_depth(limits::nesting, "targets", use.origin());
    const auto first = key.empty() ? keys.end() : std::ranges::find(keys, key);
    if (first != keys.end()) throw cycle(use, {first, keys.end()});
    keys.push_back(std::move(key));
  }
  InProgress(const InProgress&) = delete;
  InProgress& operator=(const InProgress&) = delete;
  ~InProgress() { keys_.pop_back(); }

 private:
  std::vector<std::string>& keys_;
};

/// A fault that has its own place, such as a line of a data file, keeps it. Any other is put at the node.
Diagnostic in_context(Diagnostic fault, const Config& node, const std::string& target) {
  if (fault.origin.source) {
    if (!node.key().empty() && node.origin().source)
      fault.notes.push_back(fmt::format("while building {} ({})", node.key(), node.origin().str()));
    return fault;
  }
  return {fmt::format("cannot build {}: {}", target, fault.message),
          {node.origin().source, node.origin().line},
          node.key(),
          std::move(fault.notes)};
}

/// libtorch ends each of its messages with some thirty frames, which would bury the config's key.
std::string without_stack_frames(std::string_view message) {
  return std::string(message.substr(0, message.find("\nException raised from ")));
}

bool is_same(const Argument& left, const Argument& right) {
  if (left.name != right.name || left.content.index() != right.content.index()) return false;
  if (const auto* value = std::get_if<Value>(&left.content)) return *value == std::get<Value>(right.content);
  return std::get<Object>(left.content).pointer() == std::get<Object>(right.content).pointer();
}

/// Throws unless each argument that is passed now was also passed when the shared object was built.
void require_passed(const Arguments& now, const Arguments& first, const Config& use) {
  for (const Argument& argument : now) {
    if (std::ranges::any_of(first, [&](const Argument& earlier) { return is_same(argument, earlier); })) continue;
    throw use.error(
        fmt::format("this object is shared, and was built before the program passed it this '{}'", argument.name),
        {"remove _shared_, or give the argument in the config"});
  }
}

bool is_below(const std::string& key, const std::string& owner) {
  return owner.empty() || (key.starts_with(owner) && (key[owner.size()] == '.' || key[owner.size()] == '['));
}

}  // namespace

/// The builder for the arguments of one object.
class Instantiator::ArgumentBuilder final : public Builder {
 public:
  ArgumentBuilder(Instantiator& instantiator, bool is_recursive, KeptObjects* kept)
      : instantiator_(instantiator), is_recursive_(is_recursive), kept_(kept) {}

  Object build(const Config& use, const std::type_info& interface, const Arguments& arguments) override {
    const Request request{use, interface, arguments, Caller::owner};
    if (is_recursive_ && kept_ == nullptr) return instantiator_.build(request);
    const Value node = use.value();
    if (node.is_null()) return {};
    if (!is_recursive_) throw not_recursive(use);
    if (!node.is_map()) return instantiator_.build(request);

    const KeptObjects::key_type identity(use.key(), &node.map());
    if (const auto known = kept_->find(identity); known != kept_->end()) return known->second.object;
    Object object = instantiator_.build(request);
    kept_->emplace(identity, Kept{node, object, {}});
    return object;
  }
  /// Each owner needs its own object, so not even a partial keeps this one.
  void* build_unique(const Config& use, const std::type_info& interface) override {
    if (!is_recursive_ && !use.value().is_null()) throw not_recursive(use);
    return instantiator_.build_unique(use, interface, Caller::owner);
  }
  std::string interface_of(const Config& use) override { return instantiator_.catalog_.interface_of(use); }
  Deferred defer(const Config& use, const std::type_info& interface) override {
    return instantiator_.defer(use, interface);
  }
  Value recipe(const std::shared_ptr<const void>& object) const override {
    return instantiator_.operative_.recipe(object);
  }

 private:
  Instantiator& instantiator_;
  bool is_recursive_;
  KeptObjects* kept_;
};

void Instantiator::set_job(const Job* job) {
  job_ = job;
  prepared_ = 0;
  shared_.clear();
  if (job != nullptr) catalog_.open_linked_plugins();
  prepare();
}

void Instantiator::prepare() {
  while (job_ != nullptr && prepared_ < catalog_.preparations().size()) catalog_.preparations()[prepared_++](*job_);
}

const std::string& Instantiator::name_of(const std::type_info& interface) {
  std::string& name = interface_names_[interface];
  if (name.empty()) name = type_name(interface);
  return name;
}

Object Instantiator::build(const Config& use, const std::type_info& interface, const Arguments& arguments) {
  return build({use, interface, arguments});
}

void* Instantiator::build_unique(const Config& use, const std::type_info& interface) {
  return build_unique(use, interface, Caller::program);
}

void* Instantiator::build_unique(const Config& use, const std::type_info& interface, Caller caller) {
  const Object object = build({use, interface, {}, caller, nullptr, /*is_unique=*/true});
  if (!object) return nullptr;
  auto* deleter = std::get_deleter<detail::ReleasableDeleter>(object.pointer());
  if (deleter == nullptr) {
    throw use.follow()["_target_"].error("this target's object cannot go to a std::unique_ptr",
                                         {"its plugin was built with ladon 0.1; build it again"});
  }
  operative_.remember_address(object);
  deleter->is_released = true;
  return object.pointer().get();
}

Builder::Deferred Instantiator::defer(const Config& use, const std::type_info& interface) {
  const std::string& wanted = name_of(interface);
  const Directives directives = read_directives(use, wanted, {}, Timing::later);
  catalog_.signature(directives, wanted);
  const auto nested = directives.is_partial ? std::make_shared<KeptObjects>() : nullptr;
  return [this, use, &interface, nested](const Arguments& arguments) {
    return build({use, interface, arguments, Caller::factory, nested.get()});
  };
}

Object Instantiator::build(const Request& request) {
  const Config node = request.use.follow();
  if (node.written().is_null()) return {};
  const std::string& wanted = name_of(request.interface);
  const Directives directives = read_directives(request.use, wanted, request.arguments,
                                                request.caller == Caller::factory ? Timing::later : Timing::now);
  const Target& target = catalog_.target(directives, wanted);
  if (*target.interface_ != request.interface) {
    throw directives.target.error(fmt::format("this target is of another type that is also called {}", wanted),
                                  {"declare the interface in one header, outside any unnamed namespace"});
  }
  if (request.is_unique) require_unique(request.use, directives, target.is_shared_only_);
  if (in_progress_.empty()) operative_.forget_addresses();

  const KeptObjects::key_type identity(node.key(), &node.written().map());
  if (const auto known = directives.is_shared ? shared_.find(identity) : shared_.end(); known != shared_.end()) {
    require_passed(request.arguments, known->second.arguments, request.use);
    return known->second.object;
  }
  const bool is_inline = request.caller == Caller::owner && !directives.is_shared &&
                         (is_below(identity.first, in_progress_.back()) || !node.origin().source);
  const InProgress in_progress(in_progress_, request.use, identity.first);
  Object object = construct(request, node, target, directives.target.as<std::string>(), directives.is_recursive,
                            is_inline ? Operative::Place::in_its_owner : Operative::Place::own_entry);
  if (directives.is_shared) shared_.emplace(identity, Kept{node.written(), object, request.arguments});
  return object;
}

Object Instantiator::construct(const Request& request, const Config& node, const Target& target,
                               const std::string& name, bool is_recursive, Operative::Place place) {
  prepare();
  const Target::Draft draft = target.draft_();
  ArgumentBuilder builder(*this, is_recursive, request.nested);
  draft.fields.read(node, &builder, request.arguments, name);
  // The values are recorded first, since the constructor moves from the options.
  const Value values = draft.fields.values(builder);
  Map recipe;
  recipe.set("_target_", name);
  for (const auto& [argument, value] : values.map()) recipe.set(argument, value);

  Object object;
  try {
    object = draft.construct();
  } catch (const ArgumentError& error) {
    draft.fields.blame(node, error);
  } catch (const ConfigError& error) {
    throw ConfigError(in_context(error.diagnostic(), node, name));
  } catch (const Error& error) {
    throw Error(in_context(error.diagnostic(), node, name));
  } catch (const std::exception& error) {
    throw Error(in_context({without_stack_frames(error.what())}, node, name));
  } catch (...) {
    throw Error(in_context({"it threw something that is no std::exception"}, node, name));
  }
  if (object) operative_.add(in_progress_.back(), place, object, std::move(recipe));
  return object;
}

}  // namespace ladon
