/* A qemu-user plugin that prints the address of each instruction that makes a misaligned access. */
#include <stddef.h>
#include <stdint.h>

int qemu_plugin_version = PLUGIN_VERSION;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t, void (*)(uint64_t, void *));
void qemu_plugin_register_vcpu_mem_cb(void *, void (*)(unsigned, uint32_t, uint64_t, void *), int, int, void *);
size_t qemu_plugin_tb_n_insns(void *);
void *qemu_plugin_tb_get_insn(void *, size_t);
uint64_t qemu_plugin_insn_vaddr(void *);
unsigned qemu_plugin_mem_size_shift(uint32_t);
int dprintf(int, const char *, ...);

enum { NO_REGISTERS = 0, READS_AND_WRITES = 3, MOST_REPORTS = 20 };

static void on_access(unsigned cpu, uint32_t info, uint64_t address, void *pc) {
  static int reports;
  if (address % (1u << qemu_plugin_mem_size_shift(info)) && reports++ < MOST_REPORTS) dprintf(2, "misaligned at %p\n", pc);
}

static void on_translate(uint64_t id, void *block) {
  for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
    void *insn = qemu_plugin_tb_get_insn(block, i);
    qemu_plugin_register_vcpu_mem_cb(insn, on_access, NO_REGISTERS, READS_AND_WRITES, (void *)qemu_plugin_insn_vaddr(insn));
  }
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translate);
  return 0;
}
