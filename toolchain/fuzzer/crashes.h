// Saving the input that crashed. The program may have stopped inside malloc or stdio, so this takes none of their locks.
#include <fcntl.h>
#include <pthread.h>

extern "C" {
#include "services.h"
}

namespace fuzzer {

static void AdviseGrant() {
  Printf("  a sandboxed program has only the folders that are granted: add --dir to 'pnacl run', or set PNACL_DIRS\n");
}

static bool TryToWrite(const uint8_t *Data, size_t Size, const char *Path) {
  int Fd = open(Path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
  if (Fd < 0) return false;
  for (ssize_t Written; Size && ((Written = write(Fd, Data, Size)) > 0 || errno == EINTR);)
    if (Written > 0) Data += Written, Size -= Written;
  int Error = errno;
  if (close(Fd) == 0) errno = Error;
  else return false;
  return !Size;
}

void WriteToFile(const uint8_t *Data, size_t Size, const std::string &Path) {
  static bool Warned;
  if (TryToWrite(Data, Size, Path.c_str()) || std::exchange(Warned, true)) return;
  Printf("WARNING: cannot write %s: %s; new inputs are not being kept\n", Path.c_str(), strerror(errno));
  AdviseGrant();
}

static void PrintBase64(const uint8_t *Data, size_t Size) {
  const char *Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  fputs("Base64: ", OutputFile);
  for (size_t At = 0; At < Size; At += 3) {
    uint32_t Group = 0;
    for (size_t I = At; I < At + 3; I++) Group = Group << 8 | (I < Size ? Data[I] : 0);
    for (size_t I = 0; I < 4; I++) fputc(At + I <= Size ? Digits[Group >> (18 - 6 * I) & 63] : '=', OutputFile);
  }
  Printf("\n");
}

struct HexSha1 {
  char Text[2 * kSHA1NumBytes + 1];
  explicit HexSha1(const uint8_t *Sha1) {
    for (int I = 0; I < kSHA1NumBytes; I++) snprintf(Text + 2 * I, 3, "%02x", Sha1[I]);
  }
};

static void SaveArtifact(const FuzzingOptions &Options, const char *Kind, const uint8_t *Data, size_t Size) {
  if (!Options.SaveArtifacts) return;
  uint8_t Sha1[kSHA1NumBytes];
  ComputeSHA1(Data, Size, Sha1);
  char Named[PATH_MAX + 1];
  snprintf(Named, sizeof Named, "%s%s%s", Options.ArtifactPrefix.c_str(), Kind, HexSha1(Sha1).Text);
  const char *Path = Options.ExactArtifactPath.empty() ? Named : Options.ExactArtifactPath.c_str();
  bool Saved = TryToWrite(Data, Size, Path);
  if (Saved) {
    Printf("artifact_prefix='%s'; Test unit written to %s\n", Options.ArtifactPrefix.c_str(), Path);
  } else {
    Printf("ERROR: cannot write %s: %s; 'base64 -d' makes it from the last line\n", Path, strerror(errno));
    AdviseGrant();
  }
  if (!Saved || Size <= kMaxUnitSizeToPrint) PrintBase64(Data, Size);
}

void Fuzzer::WriteUnitToFileWithPrefix(const Unit &U, const char *Prefix) { SaveArtifact(Options, Prefix, U.data(), U.size()); }

void Fuzzer::DumpCurrentUnit(const char *Prefix) {
  if (!CurrentUnitData) return; // the inputs are files
  size_t Size = CurrentUnitSize;
  MD.PrintMutationSequence();
  Printf("; base unit: %s\n", HexSha1(BaseSha1).Text);
  if (Size <= kMaxUnitSizeToPrint) {
    PrintHexArray(CurrentUnitData, Size, "\n");
    PrintASCII(CurrentUnitData, Size, "\n");
  }
  SaveArtifact(Options, Prefix, CurrentUnitData, Size);
}

static volatile int Trapped;

// No handler runs for a trap. The runtime reports it, stops that thread, and gives the others a few seconds.
static void *AwaitTrap(void *Output) {
  while (!Trapped) __pnacl_futex_wait(&Trapped, 0, nullptr);
  if (Output) SetOutputFile(static_cast<FILE *>(Output));
  Printf("==%lu== ERROR: libFuzzer: deadly signal\nSUMMARY: libFuzzer: deadly signal\n", GetPid());
  F->DumpCurrentUnit("crash-");
  F->PrintFinalStats();
  _Exit(F->Options.ErrorExitCode);
}

static void WatchForTraps() {
  sigset_t All, Before;
  sigfillset(&All);
  pthread_sigmask(SIG_BLOCK, &All, &Before); // the thread inherits this, and leaves signals to the others
  pthread_t Thread;
  int Error = pthread_create(&Thread, nullptr, AwaitTrap, fdopen(dup(fileno(OutputFile)), "w")) ?: -__pnacl_watch_traps(&Trapped);
  pthread_sigmask(SIG_SETMASK, &Before, nullptr);
  if (Error) Printf("WARNING: an input that traps will not be saved: %s\n", strerror(Error));
}

static void PrepareForCrashes(const FuzzingOptions &Options) {
  if (Options.HandleSegv) WatchForTraps();
  std::string Dir = DirName(Options.ExactArtifactPath.empty() ? Options.ArtifactPrefix + "crash" : Options.ExactArtifactPath);
  if (Options.SaveArtifacts && access(Dir.c_str(), W_OK)) {
    Printf("WARNING: cannot write in '%s': %s; an input that crashes will be printed, and not saved\n", Dir.c_str(), strerror(errno));
    AdviseGrant();
  }
}

} // namespace fuzzer
