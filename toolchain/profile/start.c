/* Each instrumented object names this variable, which so brings in the constructor. */
int __llvm_profile_runtime;

void __llvm_profile_initialize(void);

/* Exit handlers run last to first, so an early start also counts the destructors of the program's objects. */
__attribute__((constructor(101))) static void start(void) { __llvm_profile_initialize(); }
