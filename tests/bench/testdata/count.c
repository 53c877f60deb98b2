/* A qemu-user plugin that prints how many instructions a single-threaded program executed.
 * It declares the few functions of plugin API version 1 that it uses, so it needs no qemu headers. */
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

int qemu_plugin_version = 1;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t, void (*)(uint64_t, void *));
void qemu_plugin_register_atexit_cb(uint64_t, void (*)(uint64_t, void *), void *);
size_t qemu_plugin_tb_n_insns(void *);
void qemu_plugin_register_vcpu_tb_exec_inline(void *, int, void *, uint64_t);

enum { ADD_U64 = 0 };

static unsigned long long count;

static void on_translate(uint64_t id, void *block) {
  (void)id;
  qemu_plugin_register_vcpu_tb_exec_inline(block, ADD_U64, &count, qemu_plugin_tb_n_insns(block));
}

static void report(uint64_t id, void *unused) {
  (void)id, (void)unused;
  printf("instructions: %llu\n", count);
  fflush(stdout);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
  (void)info, (void)argc, (void)argv;
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translate);
  qemu_plugin_register_atexit_cb(id, report, NULL);
  return 0;
}
