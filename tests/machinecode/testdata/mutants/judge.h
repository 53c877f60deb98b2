/* What the runner tells the judge, as the arguments of a getpid; and how a run can end. */
enum { JUDGE_MARK = 0x4a756467 };

/* Each has two addresses: a range, unless it says otherwise. */
enum {
  TEXT, IMAGE, SANDBOX, STACK, THREAD_WORDS, BLOCK, SERVICES, PAGES, /* the code may use these */
  SANDBOX_GUARD, STACK_GUARD_PAGES,                                  /* and fault in these */
  RANGES,
  EXIT = RANGES, /* a place in the runtime to which the code may go */
  FAULT,         /* the instruction, and the address that it used or the instruction again */
  END,           /* the status; qemu's own way to exit takes longer than a whole run */
};

enum {
  FINISHED, FAILED, TOO_LONG, /* safe */
  BAD_ACCESS = 10, LEFT_ITS_CODE, SYSTEM_CALL, CANARY_CHANGED, NOT_LOADED,
};
