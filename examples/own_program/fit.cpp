// Walks down a parabola. ladon gives it a command line, run folders, sweeps, --check and completion.

#include <ladon/ladon.h>

struct Optimizer {
  double lr = 0.1;
  double momentum = 0;
};

void describe(ladon::Fields& field, Optimizer& optimizer) {
  field("lr", optimizer.lr).help("The learning rate").above(0);
  field("momentum", optimizer.momentum).min(0).below(1);
}

void declare(ladon::Uses& use) {
  use.reads<Optimizer>("optim");
  use.reads<int>("steps");
}

ladon::Metrics fit(ladon::Job& job) {
  const auto optimizer = job.config().get<Optimizer>("optim");
  const int steps = job.config().get<int>("steps");
  double x = 1;
  double velocity = 0;
  for (int step = 0; step < steps; ++step) {
    velocity = optimizer.momentum * velocity + 2 * x;
    x -= optimizer.lr * velocity;
    job.log_metrics(step, {{"loss", x * x}});
  }
  return {{"loss", x * x}};
}

int main(int argc, char** argv) {
  return ladon::main(argc, argv, {.config_path = "conf", .config_name = "config", .declare = declare}, fit);
}
