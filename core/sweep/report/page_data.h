#pragma once

#include <string>

#include "core/process/readers.h"
#include "core/sweep/report/page.h"

namespace ladon {

/// What the page's script draws from. page/model.js describes it.
struct PageData {
  static PageData of(Report& report, Updates updates);

  std::string json;
  Readers readers = Readers::anyone;
};

}  // namespace ladon
