#pragma once

#include <memory>

#include <ladon/group.h>

namespace ladon {

/// A group that needs no backend: each rank has one connection, to rank 0. It is for ranks that only start a program
/// each, and exchange a few words before and after. Throws Error if a rank does not join in time.
std::shared_ptr<Group> make_link_group(const Rendezvous& rendezvous);

}  // namespace ladon
