#pragma once

#include <memory>

#include <ladon/fields.h>
#include <ladon/group.h>

namespace ladon {

struct BackendOptions {
  std::shared_ptr<Rendezvous> rendezvous;
};

inline void describe(Fields& field, BackendOptions& options) {
  field("rendezvous", options.rendezvous).help("Where the ranks meet; the runner passes it").required();
}

}  // namespace ladon
