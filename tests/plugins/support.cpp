#include "tests/plugins/support.h"

#include <sstream>
#include <stdexcept>

#include <ladon/files.h>

namespace ladon::test {

namespace fs = std::filesystem;

Registry& plugins() {
  static Registry registry({LADON_PLUGIN_FOLDER});
  return registry;
}

std::string unquoted(const std::string& error) {
  std::istringstream lines(error);
  std::string kept;
  for (std::string line; std::getline(lines, line);) {
    const std::size_t text = line.find_first_not_of(" 0123456789");
    if (text == std::string::npos || line[text] != '|') kept += (kept.empty() ? "" : "\n") + line;
  }
  return kept;
}

fs::path tiny_llama() { return source_dir() / "data/tiny-llama"; }

fs::path edited_tiny_llama(const TempDir& dir, const std::string& file, const std::string& from,
                           const std::string& to) {
  const fs::path copy = dir.path() / "model";
  fs::remove_all(copy);
  fs::copy(tiny_llama(), copy);
  std::string text = read_file(copy / file);
  write_file(copy / file, text.replace(text.find(from), from.size(), to));
  return copy;
}

std::string run_reference(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {*reference_python(), source_dir() / "tests/plugins/reference.py"});
  const auto result = run_program(arguments, {});
  if (result.status != 0) throw std::runtime_error("reference.py failed:\n" + result.err);
  return result.out;
}

}  // namespace ladon::test
