#pragma once

#include <set>
#include <string>
#include <vector>

#include "registry/catalog.h"

namespace ladon {

struct Fault {
  Diagnostic diagnostic;
  /// Whether it is in a part of the config that the job is sure to read.
  bool is_certain = false;
};

/// Finds all that instantiate would refuse in a config, from signatures alone, so it opens no library. What only code
/// can tell stays unknown: a constructor's or `Fields::check`'s verdict, and the value of a plugin's resolver.
class Checker {
 public:
  explicit Checker(std::shared_ptr<Catalog> catalog) : catalog_(std::move(catalog)) {}

  /// A stand-in for the plugins that opens no library. Put it in the Scope of each config that is to be checked.
  std::shared_ptr<detail::Plugins> closed_plugins() const;

  /// Checks keys below `root` as the app will use them, in whatever order.
  void check_uses(const Config& root, const std::vector<Use>& uses);
  /// Checks a node that names a target. Returns that target, or null after a fault in its name.
  const Signature* check_object(const Config& node, const Use& use);
  /// Checks that every value below `root` resolves, and every target that no earlier call has reached.
  void check_rest(const Config& root);
  /// Runs `check`, and notes the ConfigError that it throws. Says whether it ran to its end.
  bool attempt(bool is_certain, const std::function<void()>& check);

  /// Each fault once, in the order in which they were found.
  std::vector<Fault> faults() const;

 private:
  struct Context {
    bool is_certain = false;
    bool is_recursive = true;
    bool has_unknown_caller = false;  ///< Whether code builds the node later, and so may pass any argument.
    bool is_declared = false;         ///< Whether the app has said that it uses this very node.
    std::vector<std::string> passed;
    const Parameter* limits = nullptr;  ///< For the scalars in a list or a map.
  };
  struct Finding {
    Fault fault;
    std::string absent_in;  ///< The node that lacks an argument, if a caller may yet turn out to pass it.
  };

  void check_use(const Config& root, const Use& use);
  void check(const Config& node, const Type& type, const Context& context);
  void check_collection(const Config& node, const Type& type, const Context& context);
  const Signature* check_target(const Config& use, const Type& type, const Context& context);
  void check_arguments(const Config& node, const std::vector<Parameter>& parameters, const std::string& owner,
                       const Context& context);
  void note(Diagnostic diagnostic, bool is_certain, std::string absent_in = "");
  bool is_left_to_code(const std::string& key) const;

  std::shared_ptr<Catalog> catalog_;
  std::vector<Finding> findings_;
  std::set<std::string> targets_;                           // The keys of the targets that have been checked.
  std::set<std::string> unread_;                            // Nodes that the job will not read.
  std::set<std::string> left_to_code_;                      // Nodes that are handed over unbuilt.
  std::map<std::string, std::vector<std::string>> passed_;  // All that the app passes to each node.
  std::vector<std::string> in_progress_;
  std::set<std::string> visits_;
  int depth_ = 0;
};

}  // namespace ladon
