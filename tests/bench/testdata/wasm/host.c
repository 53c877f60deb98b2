/* Runs the C that wasm2c made from a workload. */
#include "module.h"

uint32_t work(int scale) {
  static w2c_module instance;
  wasm_rt_init();
#ifdef HAS_IMPORTS
  wasm2c_module_instantiate(&instance, NULL);
#else
  wasm2c_module_instantiate(&instance);
#endif
  w2c_module_0x5Finitialize(&instance);
  return w2c_module_work(&instance, scale);
}
