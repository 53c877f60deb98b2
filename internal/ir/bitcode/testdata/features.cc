// Language features that reach unusual corners of the format. It includes no header, so any target compiles it.
namespace outer {
inline namespace inner {
enum class Big : unsigned __int128 { huge = (unsigned __int128)1 << 100 };
enum Signed { minus = -1, zero };

template <class T, int N, template <class> class Box, class... Rest> struct Table {
  T cells[N];
  int bits : 3;
  static inline int made = N;
  virtual ~Table() {}
  virtual T get(int i) const { return cells[i]; }
};
template <class T> struct Box { T value; };
} // namespace inner
} // namespace outer
using namespace outer;
using outer::Signed;

struct Base { virtual int id() = 0; };
struct Left : virtual Base { int id() override; };
struct Guard { Guard(); ~Guard(); };
union Bits { float f; unsigned u; };
typedef int Vector __attribute__((vector_size(16)));
template <int *P> int through() { return *P; }

int opaque(int), shared;
int Left::id() { return through<&shared>(); }
thread_local Guard guard;
Table<int, 3, Box, char, long> table;
int Left::*member;
Big big = Big::huge;
__attribute__((annotate("note"), btf_decl_tag("tag"), used, section("things"))) static int marked = 1;

int exceptions(int x) {
  static Guard once;
  try {
    Guard local;
    if (opaque(x)) throw minus;
  } catch (Signed s) {
    return s;
  } catch (...) {
    throw;
  }
  return [&] { return x + table.get(x); }();
}

int interpret(const char *code) {
  static void *const steps[] = {&&add, &&stop};
  int total = 0;
  goto *steps[*code++];
add:
  total += opaque(total);
  goto *steps[*code++];
stop:
  return total;
}

double numbers(int n, ...) {
  __builtin_va_list list;
  __builtin_va_start(list, n);
  _Complex double z = __builtin_va_arg(list, double);
  _BitInt(77) odd = n;
  int lengths[n];
  for (int i = 0; i < n; i++) lengths[i] = opaque(i + (int)(odd * odd >> 70));
  __builtin_va_end(list);
  return __real__(z * z) + Bits{.u = (unsigned)lengths[0]}.f + __atomic_fetch_add(&shared, 1, __ATOMIC_ACQ_REL);
}

Vector vectors(Vector *__restrict a, Vector b) {
  a = (Vector *)__builtin_assume_aligned(a, 64);
  asm volatile("" : "+r"(a));
  return __builtin_shufflevector(*a + b, b, 0, 5, 2, 7);
}
