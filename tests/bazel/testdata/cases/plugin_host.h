#ifndef SCALE
#error "the link lacks the flags of the sources"
#endif

int host_offset(void);
