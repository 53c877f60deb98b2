/* What a table of services is made of. Code may call any slot, with anything in its registers. */

enum { SERVICE_COUNT = 0
#define ONE_MORE(name, parameters) + 1
  PNACL_SERVICES(ONE_MORE)
};
_Static_assert((int)SERVICE_COUNT < SERVICE_SLOTS, "the table of services is full");

static int service_unknown(void) { return -ENOSYS; }

#define UNUSED_SLOTS(function) [SERVICE_COUNT ... SERVICE_SLOTS - 1] = (void *)function

/* EACH_PARAMETER(F, (int a, int b)) is F(int a, int b, void, void, void, void, void, ...). */
#define EACH_PARAMETER(F, parameters) APPLY(F, PADDED parameters)
#define APPLY(F, ...) F(__VA_ARGS__)
#define PADDED(...) __VA_ARGS__, void, void, void, void, void, void, void
#define IS_OF_TYPE(parameter, type) __builtin_types_compatible_p(void(parameter), void(type))
#define IS_WIDE(parameter) (IS_OF_TYPE(parameter, long long) || IS_OF_TYPE(parameter, unsigned long long))

/* The validator leaves a service six registers on a 64-bit ISA, 32 bytes of stack on x86-32, and four registers and 16
 * bytes on arm, where a wide argument may need padding. */
#define ROOM_FOR(parameter) (IS_OF_TYPE(parameter, void) ? 0 : IS_WIDE(parameter) ? 12 : 4)
#define FITS(a, b, c, d, e, f, g, ...)                                                             \
  (ROOM_FOR(a) + ROOM_FOR(b) + ROOM_FOR(c) + ROOM_FOR(d) + ROOM_FOR(e) + ROOM_FOR(f) <= 32 && !ROOM_FOR(g))
#define ASSERT_FITS(name, parameters) _Static_assert(EACH_PARAMETER(FITS, parameters), #name " has too many arguments");
PNACL_SERVICES(ASSERT_FITS)

typedef int any_service(word, word, word, word, word, word);

#if defined(__riscv) && IS_64_BIT
/* Compiled C takes a 32-bit argument to be sign-extended already, and would check one half but use both. */
#define EXTENDED(parameter, value) (IS_WIDE(parameter) ? value : (word)(int32_t)value)
#define ALL_EXTENDED(p, q, r, s, t, u, ...) EXTENDED(p, a), EXTENDED(q, b), EXTENDED(r, c), EXTENDED(s, d), EXTENDED(t, e), EXTENDED(u, f)
#define EXTENDING_SERVICE(name, parameters)                                                        \
  static int extending_##name(word a, word b, word c, word d, word e, word f) {                    \
    any_service *service = (void *)service_##name;                                                 \
    __asm__("" : "+r"(service)); /* hides that the types differ */                                 \
    __attribute__((musttail)) return service(EACH_PARAMETER(ALL_EXTENDED, parameters));            \
  }
PNACL_SERVICES(EXTENDING_SERVICE)
#define extending_unknown service_unknown
#define SERVICE(name) (void *)extending_##name
#else
#define SERVICE(name) (void *)service_##name
#endif

#define SLOT(name, parameters) SERVICE(name),
