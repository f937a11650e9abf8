#include <algorithm>

#include <ladon/group.h>

namespace ladon {

int Group::largest(int number) {
  for (const std::string& text : all_gather(std::to_string(number))) number = std::max(number, std::stoi(text));
  return number;
}

}  // namespace ladon
