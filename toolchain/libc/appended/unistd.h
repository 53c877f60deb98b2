
/* PNaCl: options that musl has on Linux, and this machine lacks. */
#undef _POSIX_ASYNCHRONOUS_IO
#undef _POSIX_MEMLOCK
#undef _POSIX_MEMLOCK_RANGE
#undef _POSIX_MESSAGE_PASSING
#undef _POSIX_RAW_SOCKETS
#undef _POSIX_REALTIME_SIGNALS
#undef _POSIX_SHARED_MEMORY_OBJECTS
#undef _POSIX_SPAWN
