#include "plugins/train/failures.h"

#include <c10/util/Exception.h>
#include <fmt/format.h>

#include <ladon/log.h>

namespace ladon::train {
namespace {

Error failure_in(const Config& node, const Occasion& occasion, const Diagnostic& fault) {
  const Origin origin = fault.origin.source ? fault.origin : node.find("_target_").value_or(node).origin();
  return Error(Diagnostic{fmt::format("{}: {}", occasion(), fault.message), origin, node.key(), fault.notes});
}

}  // namespace

Occasion at_step(std::int64_t step) {
  return [step] { return step > 0 ? fmt::format("at step {}", step) : "in an evaluation"; };
}

void blame_failure(const Config& node, const Occasion& occasion, const std::function<void()>& action, Blamed blamed) {
  try {
    action();
  } catch (const c10::DistError&) {
    throw;
  } catch (const c10::Error& error) {
    log::debug(error.what());
    throw failure_in(node, occasion, {.message = error.what_without_backtrace()});
  } catch (const Error& error) {
    if (blamed < Blamed::ladon_errors || !error.diagnostic().key.empty()) throw;
    throw failure_in(node, occasion, error.diagnostic());
  } catch (const std::exception& error) {
    if (blamed < Blamed::all) throw;
    throw failure_in(node, occasion, {.message = error.what()});
  }
}

}  // namespace ladon::train
