#pragma once

namespace ladon {

/// Makes closed standard streams harmless for the rest of this process's life, and in the processes that it forks.
///
/// A descriptor that is closed now is opened on /dev/null, so that no file which is opened later takes its number. An
/// output whose reader goes away, as after `| head`, fails one write and leads to /dev/null from then on. SIGPIPE is
/// caught for that and not ignored, so the programs that this process runs still get the signal's default.
void tolerate_closed_streams();

/// Whether the reader of standard output has gone away, which makes a failed write no error.
bool has_output_lost_its_reader();

}  // namespace ladon
