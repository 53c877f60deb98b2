/* A qemu-user plugin that watches the instruction addresses and data addresses of a program's first thread.
 *
 *   qemu-riscv64 -plugin trace.so app.nexe            prints their counts and hashes on the standard error
 *   qemu-riscv64 -plugin trace.so,events=3 app.nexe   writes each one to descriptor 3, as a trace.Event
 *
 * It declares the little that it uses of qemu and of qemu's libc, so it needs no headers of either. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int qemu_plugin_version = PLUGIN_VERSION;
void qemu_plugin_register_vcpu_init_cb(uint64_t, void (*)(uint64_t, unsigned));
void qemu_plugin_register_vcpu_syscall_cb(uint64_t, void (*)(uint64_t, unsigned));
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t, void (*)(uint64_t, void *));
void qemu_plugin_register_atexit_cb(uint64_t, void (*)(uint64_t, void *), void *);
size_t qemu_plugin_tb_n_insns(void *);
void *qemu_plugin_tb_get_insn(void *, size_t);
uint64_t qemu_plugin_insn_vaddr(void *);
bool qemu_plugin_mem_is_store(uint32_t);
void qemu_plugin_register_vcpu_insn_exec_cb(void *, void (*)(unsigned, void *), int, void *);
void qemu_plugin_register_vcpu_mem_cb(void *, void (*)(unsigned, uint32_t, uint64_t, void *), int, int, void *);

int dprintf(int, const char *, ...);
int sscanf(const char *, const char *, ...);
long write(int, const void *, size_t);
int *__errno_location(void);
_Noreturn void _exit(int);

enum { NO_REGISTERS = 0, READS_AND_WRITES = 3, EINTR = 4 };
enum { INSTRUCTION, LOAD, STORE, THREAD };

static struct summary {
  unsigned long long count, hash;
} code, data;

static int output = -1;
static uint64_t events[8192 + 1]; /* the last is for THREAD */
static size_t held;
static volatile bool threaded;

static void flush(void) {
  if (threaded) events[held++] = THREAD;
  for (char *next = (char *)events, *end = (char *)(events + held); next < end;) {
    long written = write(output, next, end - next);
    if (written < 0 && *__errno_location() != EINTR) _exit(1);
    if (written > 0) next += written;
  }
  held = 0;
}

static inline void record(unsigned cpu, struct summary *s, int kind, uint64_t address) {
  if (cpu != 0) return;
  if (output < 0) {
    s->count++;
    s->hash = (s->hash ^ address) * 1099511628211u;
    return;
  }
  events[held++] = address << 2 | kind;
  if (held == sizeof events / sizeof *events - 1) flush();
}

static void on_execute(unsigned cpu, void *pc) { record(cpu, &code, INSTRUCTION, (uintptr_t)pc); }

static void on_access(unsigned cpu, uint32_t info, uint64_t address, void *unused) {
  record(cpu, &data, output >= 0 && qemu_plugin_mem_is_store(info) ? STORE : LOAD, address);
}

static void on_translate(uint64_t id, void *block) {
  for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
    void *insn = qemu_plugin_tb_get_insn(block, i);
    qemu_plugin_register_vcpu_insn_exec_cb(insn, on_execute, NO_REGISTERS, (void *)(uintptr_t)qemu_plugin_insn_vaddr(insn));
    qemu_plugin_register_vcpu_mem_cb(insn, on_access, NO_REGISTERS, READS_AND_WRITES, NULL);
  }
}

static void on_thread(uint64_t id, unsigned cpu) { threaded |= cpu != 0; }

/* A program that kills itself never reaches on_end. */
static void on_system_call(uint64_t id, unsigned cpu) {
  if (cpu == 0 && output >= 0) flush();
}

static void on_end(uint64_t id, void *unused) {
  if (output >= 0)
    flush();
  else
    dprintf(2, "trace: instructions=%llu code=%llx accesses=%llu data=%llx\n", code.count, code.hash, data.count, data.hash);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
  if (argc > 0 && sscanf(argv[0], "events=%d", &output) != 1) return -1;
  qemu_plugin_register_vcpu_init_cb(id, on_thread);
  qemu_plugin_register_vcpu_syscall_cb(id, on_system_call);
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translate);
  qemu_plugin_register_atexit_cb(id, on_end, NULL);
  return 0;
}
