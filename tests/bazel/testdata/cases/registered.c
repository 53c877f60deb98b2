extern int registrations;

__attribute__((constructor)) static void enrol(void) { registrations++; }
