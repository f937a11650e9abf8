// Composes a config and reads it into structs, with ladon::config alone. Try: serve database=postgres port=80

#include <iostream>

#include <ladon/compose.h>
#include <ladon/fields.h>

struct Database {
  std::string url;
  int connections = 1;
};

void describe(ladon::Fields& field, Database& database) {
  field("url", database.url);
  field("connections", database.connections).min(1);
}

int main(int argc, char** argv) try {
  const ladon::Config config = ladon::compose("conf", "config", {argv + 1, argv + argc});
  const auto database = config.get<Database>("database");
  std::cout << "port " << config.get<int>("port") << ", " << database.connections << " x " << database.url << '\n';
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 2;
}
