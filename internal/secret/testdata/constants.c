/* Clang would copy each of these values into the code. */
#include "use.h"

typedef const int fixed;
SECRET const int external = 1234;
static SECRET const int internal = 1234;
SECRET static const unsigned char key[4] = {1, 2, 3, 4};
static const struct { int a; } record SECRET = {5};
extern SECRET const int declared;
const int declared = 7;
SECRET static fixed named = 8;
SECRET static const char *const text = "1234";
SECRET static const int first = 1, second = 2;
#ifdef __cplusplus
namespace n {
SECRET constexpr int implied = 9;
[[clang::annotate("\\invariant \\secret()")]] inline constexpr int shared = 10;
struct Lock {
  SECRET static constexpr int master = 11;
  SECRET static const int undefined = 13;
};
template <int by> struct Shifted {
  SECRET static constexpr int pin = 12 + by;
};
}
#endif

int main(void) {
  USE(external == source); // leak
  USE(internal == source); // leak
  USE(internal & 2); // leak
  USE(key[1] == source); // leak
  USE(key[1] & 2); // leak
  USE(record.a == source); // leak
  USE(declared == source); // leak
  USE(named == source); // leak
  USE(text[0] == source); // leak
  USE(text);
  USE(second == source); // leak
  SECRET const int local = 1234;
  USE(local == source); // leak
  static const SECRET long long kept = 1234;
  USE(kept == source); // leak
  const SECRET char array[] = "1234";
  USE(array[0] == source); // leak
  USE(sizeof key == source);
  USE(pnacl_declassify(internal) == source);
#ifdef __cplusplus
  USE(n::implied == source); // leak in C++
  USE(n::shared == source); // leak in C++
  USE(n::Lock::master == source); // leak in C++
  USE(n::Lock::undefined == source); // leak in C++
  USE(n::Shifted<1>::pin == source); // leak in C++
  SECRET constexpr int computed = 6 * 7;
  USE(computed == source); // leak in C++
#endif
}
