/* There are no system-call numbers: programs reach the outside through libc alone. */
