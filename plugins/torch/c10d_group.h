#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <ladon/torch/group.h>

namespace c10d {
class Backend;
class Store;
}  // namespace c10d

namespace ladon {

/// What carries the tensors of a rank's device in Gloo's place. Each rank needs a device of its own for that.
struct DeviceBackend {
  std::string name;
  /// A name that no other device has, on any machine. An index is none, since ranks may see different devices.
  std::function<std::string(c10::Device)> identify;
  std::function<c10::intrusive_ptr<c10d::Backend>(const c10::intrusive_ptr<c10d::Store>&, const Rendezvous&)> connect;
  /// Whether ranks that share a device take Gloo. Otherwise they are refused.
  bool yields_to_gloo = false;
};

inline bool spans_machines(const Rendezvous& rendezvous) { return !rendezvous.address.starts_with("127."); }

c10::intrusive_ptr<c10d::Backend> connect_gloo(const c10::intrusive_ptr<c10d::Store>& store,
                                               const Rendezvous& rendezvous);

/// Connects this rank to the others, and returns once all have arrived. Gloo carries what is on the CPU, and without
/// a `backend` all else too.
std::shared_ptr<TorchGroup> join_group(const Rendezvous& rendezvous, std::optional<DeviceBackend> backend = {});

}  // namespace ladon
