#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <ladon/codec.h>

namespace ladon {

/// One key of the config that an app builds or reads.
struct Use {
  /// The names of the call-site arguments that the app passes. They need not be in the config.
  Use& passing(std::vector<std::string> names) {
    passed = std::move(names);
    return *this;
  }
  /// The key may be absent or null, or may go unused. `--check` still reports its faults, but they stop no run.
  Use& optional() {
    is_certain = false;
    return *this;
  }

  std::string key;
  Type type;
  std::vector<std::string> passed;
  bool is_certain = true;
};

/// What an app will do with its config, so that a mistake in it is found before anything is built:
///
///     static void declare(ladon::Uses& use) {
///       use.builds<Schedule>("schedule").passing({"steps"});
///       use.reads<int>("step");
///     }
///
/// Each returned reference is good until the next key is added.
class Uses {
 public:
  /// The key must name a target of this interface, and cannot be null.
  template <class Interface>
  Use& builds(std::string key) {
    return reads<std::shared_ptr<Interface>>(std::move(key));
  }
  /// The key must hold what Job::get<T> can read. For a std::optional it may also be absent.
  template <class T>
  Use& reads(std::string key) {
    if constexpr (detail::is_supported<detail::Need::reading, T>) {
      all_.push_back({std::move(key), Codec<T>::type(), {}});
    } else {
      detail::refuse<detail::Unsupported<detail::Need::reading, T>>();
    }
    return all_.back();
  }

  const std::vector<Use>& all() const { return all_; }

 private:
  std::vector<Use> all_;
};

}  // namespace ladon
