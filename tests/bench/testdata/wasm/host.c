/* Runs the C that wasm2c made from a workload. */
#include "module.h"

uint32_t work(int scale) {
  static Z_module_instance_t instance;
  wasm_rt_init();
  Z_module_init_module();
#ifdef HAS_IMPORTS
  Z_module_instantiate(&instance, NULL);
#else
  Z_module_instantiate(&instance);
#endif
  Z_moduleZ__initialize(&instance);
  return Z_moduleZ_work(&instance, scale);
}
