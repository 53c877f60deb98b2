// Bazel 7 still has the runfiles library itself, under its old name.
#pragma once

#include "tools/cpp/runfiles/runfiles.h"

namespace rules_cc {
namespace cc {
namespace runfiles = bazel::tools::cpp::runfiles;
}
}  // namespace rules_cc
