// What libFuzzer asks of the system, for one process in a sandbox.
#include <fcntl.h>
#include <sys/mman.h>

extern "C" unsigned char __pages[]; // libc's state of each page below the arguments and the main stack

namespace fuzzer {

[[noreturn]] static void Refuse(const char *Flag, const char *WayOut) {
  Printf("ERROR: -%s needs to start other processes, which a sandboxed program cannot do\n  %s\n", Flag, WayOut);
  exit(1);
}

static void RefuseOtherProcesses() {
  const char *Parallel = "start several fuzzers from the shell, with the same corpus folder: they share what they find";
  if (Flags.fork) Refuse("fork", Parallel);
  if (Flags.jobs) Refuse("jobs", Parallel);
  if (Flags.minimize_crash)
    Refuse("minimize_crash", "-minimize_crash_internal_step=1 -runs=100000 FILE saves a smaller input that crashes; repeat it with that one");
  if (Flags.cleanse_crash) Refuse("cleanse_crash", "run it on a native build");
  if (Flags.collect_data_flow) Refuse("collect_data_flow", "run it on a native build");
}

void FuzzWithFork(Random &, const FuzzingOptions &, const std::vector<std::string> &, const std::vector<std::string> &, int) {
  abort(); // it was refused
}

// Only a merge comes here. Its inner step runs in this process.
int ExecuteCommand(const Command &Cmd) {
  if (!Flags.merge_control_file)
    Printf("MERGE-OUTER: an input that crashes ends the merge; with -merge_control_file=FILE, a new start goes on after it\n");
  if (!F->MaxInputLen) F->SetMaxInputLen(1 << 20);
  F->CrashResistantMergeInternalStep(Cmd.getFlagValue("merge_control_file"), Cmd.getFlagValue("merge_inner") == "2");
  return 0;
}

std::string TmpDir() {
  const char *Dir = getenv("TMPDIR") ?: "/tmp";
  return access(Dir, W_OK) ? "." : Dir;
}

void DiscardOutput(int Fd) {
  int Null = open("/dev/null", O_WRONLY);
  dup2(Null, Fd);
  close(Null);
}

void SetThreadName(std::thread &, const std::string &) {}

// The host does not say what is resident, so this counts what is mapped.
size_t GetPeakRSSMb() {
  constexpr size_t PagesPerMb = 16, PageCount = (1024 - 16) * PagesPerMb;
  static std::atomic<size_t> Peak;
  size_t Mapped = std::count_if(__pages, __pages + PageCount, [](unsigned char Page) { return Page & (PROT_READ | PROT_WRITE); });
  return Peak = std::max(Peak.load(), Mapped / PagesPerMb);
}

} // namespace fuzzer
