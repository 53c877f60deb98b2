/* A qemu-user plugin that ends the process when an image's code does what no valid code can, or runs for too long.
 * It knows nothing of the validator, or of any ISA. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "judge.h"

int qemu_plugin_version = PLUGIN_VERSION;
void qemu_plugin_register_vcpu_syscall_cb(uint64_t, void (*)(uint64_t, unsigned, int64_t, uint64_t, uint64_t, uint64_t, uint64_t));
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t, void (*)(uint64_t, void *));
void qemu_plugin_register_vcpu_tb_exec_cb(void *, void (*)(unsigned, void *), int, void *);
void qemu_plugin_register_vcpu_mem_cb(void *, void (*)(unsigned, uint32_t, uint64_t, void *), int, int, void *);
size_t qemu_plugin_tb_n_insns(void *);
uint64_t qemu_plugin_tb_vaddr(void *);
void *qemu_plugin_tb_get_insn(void *, size_t);
uint64_t qemu_plugin_insn_vaddr(void *);
bool qemu_plugin_mem_is_store(uint32_t);
unsigned qemu_plugin_mem_size_shift(uint32_t);

int dprintf(int, const char *, ...);
_Noreturn void _exit(int);

enum { NO_REGISTERS = 0, READS_AND_WRITES = 3, MOST_INSTRUCTIONS = 100000 };

static struct { uint64_t start, end; } ranges[RANGES];
static uint64_t exits[256], executed, address_bits = -1;
static size_t exit_count;
static bool inside, came_from_inside;

static bool is_in(int range, uint64_t at, uint64_t size) { return at >= ranges[range].start && at < ranges[range].end && size <= ranges[range].end - at; }

static _Noreturn void convict(int verdict, uint64_t pc, uint64_t address) {
  dprintf(2, "at %#llx in the image, address %#llx\n", (unsigned long long)(pc - ranges[IMAGE].start), (unsigned long long)address);
  _exit(verdict);
}

static void on_own_block(unsigned cpu, void *length) {
  inside = true;
  if ((executed += (uintptr_t)length) > MOST_INSTRUCTIONS) _exit(TOO_LONG);
}

static void on_other_block(unsigned cpu, void *pc) {
  if (!inside) return;
  size_t i = 0;
  while (i < exit_count && exits[i] != (uintptr_t)pc) i++;
  if (i == exit_count) convict(LEFT_ITS_CODE, ranges[IMAGE].start, (uintptr_t)pc);
  inside = false, came_from_inside = i == 0; /* the first exit is the handler of faults */
}

static void on_access(unsigned cpu, uint32_t info, uint64_t at, void *pc) {
  uint64_t size = 1 << qemu_plugin_mem_size_shift(info);
  if (!inside || is_in(SANDBOX, at, size) || is_in(STACK, at, size) || is_in(THREAD_WORDS, at, size)) return;
  bool readable = is_in(IMAGE, at, size) || is_in(BLOCK, at, size) || is_in(SERVICES, at, size) || is_in(PAGES, at, size);
  if (!readable || qemu_plugin_mem_is_store(info)) convict(BAD_ACCESS, (uintptr_t)pc, at);
}

static void on_translate(uint64_t id, void *block) {
  uint64_t start = qemu_plugin_tb_vaddr(block);
  if (!is_in(TEXT, start, 1)) return qemu_plugin_register_vcpu_tb_exec_cb(block, on_other_block, NO_REGISTERS, (void *)(uintptr_t)start);
  qemu_plugin_register_vcpu_tb_exec_cb(block, on_own_block, NO_REGISTERS, (void *)qemu_plugin_tb_n_insns(block));
  for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
    void *insn = qemu_plugin_tb_get_insn(block, i);
    qemu_plugin_register_vcpu_mem_cb(insn, on_access, NO_REGISTERS, READS_AND_WRITES, (void *)(uintptr_t)qemu_plugin_insn_vaddr(insn));
  }
}

/* An access that faults is shown to no plugin. It was as wrong as any other, unless a guard was there to stop it. */
static void judge_fault(uint64_t pc, uint64_t at) {
  if (!came_from_inside) return;
  if (!is_in(TEXT, pc, 1)) convict(LEFT_ITS_CODE, pc, at);
  if (at != pc && !is_in(SANDBOX_GUARD, at, 1) && !is_in(STACK_GUARD_PAGES, at, 1)) convict(BAD_ACCESS, pc, at);
}

/* This comes before the call is made. */
static void on_system_call(uint64_t id, unsigned cpu, int64_t number, uint64_t mark, uint64_t what, uint64_t a, uint64_t b) {
  if (inside) convict(SYSTEM_CALL, ranges[IMAGE].start, number);
  if (mark != JUDGE_MARK) return;
  a &= address_bits, b &= address_bits;
  if (what == TEXT) exit_count = executed = 0;
  if (what < RANGES) ranges[what].start = a, ranges[what].end = b;
  if (what == EXIT && exit_count < sizeof exits / sizeof *exits) exits[exit_count++] = a;
  if (what == END) _exit(a);
  if (what == FAULT) judge_fault(a, b);
}

/* A 32-bit ISA is named by any argument. qemu extends the sign of its arguments. */
int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
  if (argc > 0) address_bits = UINT32_MAX;
  qemu_plugin_register_vcpu_syscall_cb(id, on_system_call);
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translate);
  return 0;
}
