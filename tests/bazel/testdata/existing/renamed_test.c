#include <made/four.h>

#if defined(HIDDEN) || !defined(PER_FILE) || !defined(FROM_COPT)
#error implementation_deps, --per_file_copt or --copt went wrong
#endif

int one(void), two(void), three(void), five(void), six(void), seven(void), from_linkopt(void), between(void);

int main(void) {
#ifdef BETWEEN
  if (between() != 4) return 1;
#endif
  return one() + two() + three() + FOUR + five() + six() != 21 || seven() != 5 || from_linkopt() != 1;
}
