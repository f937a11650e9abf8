// A program of a user's own, with a resolver and a task.

#include <ladon/ladon.h>

int main(int argc, char** argv) {
  ladon::Program program{.config_path = "conf", .config_name = "config"};
  program.extensions.resolvers["half"] = [](const ladon::List& of) -> ladon::Value { return of.at(0).number() / 2; };
  return ladon::main(argc, argv, program,
                     [](ladon::Job& job) { return ladon::Metrics{{"lr", job.config().get<double>("optim.lr")}}; });
}
