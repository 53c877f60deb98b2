/* Clang or the optimizer would copy each of these values into the code. */
#include "use.h"

typedef const int fixed;
static const unsigned char key[4] = {1, 2, 3, 4};
const int external = 1234;
static fixed named = 8;
static const struct { int a; } record = {5};
static const char *const text = "1234";
static const int through_call = 7, beside = 9;
static const unsigned char left[] = {1}, right[] = {2};
static const unsigned char table[4] = {1, 2, 3, 4};
static const struct { const char *key; } vectors[] = {{"first"}, {"second"}};
#ifdef __cplusplus
#include <array>
static constexpr std::array<unsigned char, 2> bytes = {1, 2};
struct Lock { static constexpr int master = 11; };
#endif

static void poison(const void *p, int n) { pnacl_secret(p, n); }

int main(void) {
  pnacl_secret(key, 4);
  USE(key[0] & 1); // leak
  USE(table[1] == source);
  pnacl_secret(&external, 4);
  USE(external == source); // leak
  pnacl_secret(&named, 4);
  USE(named == source); // leak
  pnacl_secret(&record.a, 4);
  USE(record.a == source); // leak
  pnacl_secret(text, 4);
  USE(text[0] == source); // leak
  poison(&through_call, 4);
  USE(through_call & 2); // leak
  USE(beside == source);
  pnacl_secret(source ? left : right, 1);
  USE(right[0] & 2); // leak
  pnacl_secret(vectors[1].key, 6);
  USE(vectors[1].key[0] == source); // leak
  const int local = 1234;
  pnacl_secret(&local, 4);
  USE(local == source); // leak
  const char array[] = "5678";
  pnacl_secret(array, 4);
  USE(array[0] & 1); // leak
  const char *string = "password";
  pnacl_secret(string, 8);
  USE(string[0] == source); // leak
#ifdef __cplusplus
  pnacl_secret(bytes.data(), 2);
  USE(bytes[0] & 1); // leak in C++
  pnacl_secret(&Lock::master, 4);
  USE(Lock::master == source); // leak in C++
#endif
}
