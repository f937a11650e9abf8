#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include <ladon/formats.h>
#include <ladon/registry.h>

#include "tests/support/support.h"

namespace ladon::test {

/// A registry over the shipped plugins, as the program has.
Registry& plugins();

template <class Interface>
std::shared_ptr<Interface> build(const std::string& yaml, const Arguments& arguments = {}) {
  return plugins().instantiate<Interface>(Config(parse_yaml(yaml, "test.yaml")), arguments);
}

/// The text of an error, without the lines that quote its source.
std::string unquoted(const std::string& error);

std::filesystem::path tiny_llama();

/// A copy of the tiny Llama's folder within `dir`, in whose `file` the text `from` has become `to`.
std::filesystem::path edited_tiny_llama(const TempDir& dir, const std::string& file, const std::string& from,
                                        const std::string& to);

/// Runs tests/plugins/reference.py, whose output it returns. It throws if that fails.
std::string run_reference(std::vector<std::string> arguments);

}  // namespace ladon::test

#define LADON_SKIP_WITHOUT_REFERENCE() \
  if (!::ladon::test::reference_python()) GTEST_SKIP() << "needs the reference packages: scripts/test --reference"
