#pragma once

#include "plugins/train/data/table/columns.h"
#include "plugins/train/data/table/csv_file.h"
#include "plugins/train/data/table/settings.h"

namespace ladon::train::table {

/// Reads the training file to its end, to choose the features and to find the categories and the classes. Those are
/// numbered in the order in which the file first has them. Nothing is scaled yet.
Columns survey(CsvFile& file, const Settings& settings, Remarks& remarks);

}  // namespace ladon::train::table
