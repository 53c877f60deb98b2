// All of libFuzzer, as one unit: libc++'s headers take most of the time, and so are read once.
#include <stdint.h>

// The number of the comparison that is being reported. linker/fuzzing.go stores it.
extern "C" {
uintptr_t __pnacl_fuzzer_site;
}

// What the edits in fuzzer.go call.
namespace fuzzer {
struct FuzzingOptions;
static void AdviseGrant();
static void PrepareForCrashes(const FuzzingOptions &);
static void RefuseOtherProcesses();
static void UseEdgeDescriptions();
} // namespace fuzzer

#include <FuzzerCrossOver.cpp>
#include <FuzzerDataFlowTrace.cpp>
#include <FuzzerDriver.cpp>
#include <FuzzerExtFunctionsWeak.cpp>
#include <FuzzerExtraCounters.cpp>
#include <FuzzerIO.cpp>
#include <FuzzerIOPosix.cpp>
#include <FuzzerLoop.cpp>
#include <FuzzerMerge.cpp>
#include <FuzzerMutate.cpp>
#include <FuzzerSHA1.cpp>
#include <FuzzerTracePC.cpp>
#include <FuzzerUtil.cpp>
#include <FuzzerUtilPosix.cpp>

#include "crashes.h"
#include "edges.h"
#include "process.h"
