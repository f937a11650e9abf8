#pragma once

#include <boost/property_tree/ptree_fwd.hpp>

#include <ladon/value.h>

namespace ladon {

/// A ptree holds only text, which is typed as in an INI file. Children without names, or with one name, become a list.
Value from_ptree(const boost::property_tree::ptree& tree);
/// A list's elements become children without names, as Boost's JSON writer expects.
boost::property_tree::ptree to_ptree(const Value& value);

}  // namespace ladon
