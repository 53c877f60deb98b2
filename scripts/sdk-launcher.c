// Starts a program of the SDK with the SDK's own dynamic loader and libraries, so that the machine needs neither.
//
// A copy of this is each TOP/bin/NAME. It runs TOP/lib/programs/NAME, which is Debian's file unchanged. An ELF file cannot
// name its loader by a relative path, so this maps TOP/lib/ld.so as the kernel would, and jumps to it. To execute the loader
// instead would change /proc/self/exe, by which clang finds its headers and starts itself again.
//
// There is no libc here, and nothing applies relocations: no variable may be initialized with an address.

#include <elf.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#if defined(__x86_64__)
__asm__(".globl _start\n_start: mov %rsp, %rdi\n call start\n"
        "system_call: mov %rdi, %rax\n mov %rsi, %rdi\n mov %rdx, %rsi\n mov %rcx, %rdx\n mov %r8, %r10\n mov %r9, %r8\n"
        " mov 8(%rsp), %r9\n syscall\n ret\n"
        "enter: mov %rdi, %rsp\n xor %edx, %edx\n jmp *%rsi\n");
#elif defined(__aarch64__)
__asm__(".globl _start\n_start: mov x0, sp\n bl start\n"
        "system_call: mov x8, x0\n mov x0, x1\n mov x1, x2\n mov x2, x3\n mov x3, x4\n mov x4, x5\n mov x5, x6\n svc 0\n ret\n"
        "enter: mov sp, x0\n mov x16, x1\n mov x0, xzr\n br x16\n");
#else
#error "the SDK is for x86-64 and arm64"
#endif

long system_call(long number, long a, long b, long c, long d, long e, long f);
_Noreturn void enter(char **stack, uintptr_t entry);

static long length(const char *text) {
  long n = 0;
  while (text[n]) n++;
  return n;
}

// Returns the end of the copy.
static char *copy(char *to, const char *from) {
  while ((*to = *from++)) to++;
  return to;
}

static int starts_with(const char *text, const char *prefix) {
  while (*prefix && *text == *prefix) text++, prefix++;
  return !*prefix;
}

static char *last_slash(char *start, char *end) {
  while (end > start && *--end != '/') {}
  return end;
}

static void say(const char *text) { system_call(SYS_write, 2, (long)text, length(text), 0, 0, 0); }

static _Noreturn void fail(const char *path, const char *advice) {
  say("pnacl: error: cannot read ");
  say(path);
  say(advice);
  for (;;) system_call(SYS_exit_group, 127, 0, 0, 0, 0, 0);
}

static long checked(long result, const char *path) {
  if (result < 0) fail(path, ": unpack the whole SDK, and do not copy its programs out of it\n");
  return result;
}

// Maps the loader, and returns its entry point.
static uintptr_t load(const char *path, uintptr_t page) {
  struct {
    Elf64_Ehdr file;
    Elf64_Phdr segments[32];
  } head;
  long fd = checked(system_call(SYS_openat, AT_FDCWD, (long)path, O_RDONLY, 0, 0, 0), path);
  checked(system_call(SYS_read, fd, (long)&head, sizeof head, 0, 0, 0) - (long)sizeof head, path);
  checked(starts_with((char *)&head, ELFMAG) && head.file.e_phoff == sizeof head.file && head.file.e_phnum <= 32 ? 0 : -1, path);
  const Elf64_Phdr *end = head.segments + head.file.e_phnum;

  uintptr_t size = 0;
  for (const Elf64_Phdr *s = head.segments; s < end; s++)
    if (s->p_type == PT_LOAD) size = s->p_vaddr + s->p_memsz;
  // What the file does not cover stays zero, as .bss must be.
  uintptr_t base = checked(system_call(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), path);
  for (const Elf64_Phdr *s = head.segments; s < end; s++) {
    if (s->p_type != PT_LOAD) continue;
    uintptr_t at = base + s->p_vaddr, before = at % page;
    int protection = PROT_READ | (s->p_flags & PF_W ? PROT_WRITE : 0) | (s->p_flags & PF_X ? PROT_EXEC : 0);
    checked(system_call(SYS_mmap, at - before, before + s->p_filesz, protection, MAP_PRIVATE | MAP_FIXED, fd, s->p_offset - before), path);
    if (s->p_memsz > s->p_filesz)
      for (at += s->p_filesz; at % page; at++) *(char *)at = 0;
  }
  system_call(SYS_close, fd, 0, 0, 0, 0, 0);
  return base + head.file.e_entry;
}

// The kernel's stack holds argc, the arguments, the environment and the auxiliary vector.
_Noreturn void start(char **stack) {
  char **arguments = stack + 1, **environment = arguments + (uintptr_t)stack[0] + 1, **end = environment;
  while (*end++) {}
  Elf64_auxv_t *auxiliary = (Elf64_auxv_t *)end;
  uintptr_t page = 0, entries = 0;
  for (; auxiliary[entries].a_type != AT_NULL; entries++)
    if (auxiliary[entries].a_type == AT_PAGESZ) page = auxiliary[entries].a_un.a_val;

  char self[PATH_MAX], loader[PATH_MAX + 32], program[PATH_MAX + 32];
  long size = system_call(SYS_readlinkat, AT_FDCWD, (long)"/proc/self/exe", (long)self, sizeof self - 1, 0, 0);
  if (size < 0) fail("/proc/self/exe", ": mount /proc\n");
  self[size] = 0;
  char *name = last_slash(self, self + size);
  *last_slash(self, name) = 0;
  copy(copy(loader, self), "/lib/ld.so");
  copy(copy(copy(program, self), "/lib/programs"), name);
  uintptr_t entry = load(loader, page);

  char *words[(end - stack) + 8 + 2 * (entries + 1)] __attribute__((aligned(16))), **next = words + 1;
  *next++ = loader;
  *next++ = "--library-path";
  *next++ = "$ORIGIN/.."; // the folder's own name may hold a colon, at which the list would be split
  *next++ = "--argv0";
  *next++ = arguments[0] ? arguments[0] : program;
  *next++ = program;
  for (char **argument = arguments + 1; argument < environment - 1; argument++) *next++ = *argument;
  words[0] = (char *)(next - words - 1);
  *next++ = 0;
  // These name libraries that were built for the machine's libc.
  for (; *environment; environment++)
    if (!starts_with(*environment, "LD_PRELOAD=") && !starts_with(*environment, "LD_AUDIT=")) *next++ = *environment;
  *next++ = 0;
  // Its own entry point tells the loader that it was run as a command.
  for (Elf64_auxv_t *a = auxiliary; a <= auxiliary + entries; a++) {
    *next++ = (char *)a->a_type;
    *next++ = (char *)(a->a_type == AT_ENTRY ? entry : a->a_un.a_val);
  }
  enter(words, entry);
}
