#pragma once

// All of ladon that needs no other library's headers. Whatever a header here declares outside `detail` keeps working in
// later releases.

#include <ladon/arg.h>
#include <ladon/callback.h>
#include <ladon/compose.h>
#include <ladon/config.h>
#include <ladon/error.h>
#include <ladon/fields.h>
#include <ladon/files.h>
#include <ladon/formats.h>
#include <ladon/group.h>
#include <ladon/job.h>
#include <ladon/launcher.h>
#include <ladon/log.h>
#include <ladon/main.h>
#include <ladon/metrics_logger.h>
#include <ladon/plugin.h>
#include <ladon/progress.h>
#include <ladon/pruner.h>
#include <ladon/registry.h>
#include <ladon/sweeper.h>
#include <ladon/uses.h>
