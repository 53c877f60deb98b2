// The same in C++, where constructors, bases and templates come between.
#include <array>
#include <cstdio>
#include <map>
#include <memory>
#include <vector>
#include "use.h"

struct Named { char name[8]; };
struct Account : public Named {
  virtual int kind() const { return id; }
  int id = 0;
  SECRET std::array<unsigned char, 16> key{};
};
template <class T> struct Box { SECRET T hidden; T shown; };

class Cipher {
  std::array<unsigned char, 16> key;
  int rounds;

public:
  Cipher(SECRET const unsigned char *k, int n) : rounds(n) {
    for (int i = 0; i < n; i++) key[i] = k[i];
  }
  APART void run() const {
    USE(rounds);
    USE(key[0]); // leak
  }
};

struct Halves {
  int low, high;
  APART Halves(int x) : low(x & 0xffff), high(x >> 16) {}
};
static Halves split(SECRET int x) { return Halves(x); }

APART static void first(SECRET const int &key, const int *both) {
  USE(both[0]); // leak
  USE(both[1]);
}

int main() {
  auto account = std::make_unique<Account>();
  read(0, account->name, 8), FILL(account->id);
  USE(account->kind());
  USE(strlen(account->name) > 2);
  USE(BYTE(*account, 16)); // leak
  Box<char> small;
  Box<long long> large;
  FILL(small), FILL(large);
  USE(BYTE(small, 0)); // leak
  USE(small.shown);
  USE(BYTE(large, 7)); // leak
  USE(BYTE(large, 8));
  std::vector<Box<int>> boxes(source);
  read(0, boxes.data(), 8);
  USE(boxes[source].shown);
  USE(BYTE(boxes[0], 0)); // leak
  std::map<int, Box<int>> tree;
  tree[+source] = Box<int>{source, source};
  USE(tree[+source].shown);

  std::vector<unsigned char> bytes(source);
  read(0, bytes.data(), 16);
  Cipher(bytes.data(), source).run();
  USE(split(source).high);
  int both[2];
  FILL(both);
  first(both[0], both);
  std::vector<unsigned char> other(source);
  read(0, other.data(), 16);
  SECRET const unsigned char *data = other.data();
  USE(other[2]); // leak
  USE(other.size() > 4);
  int captured = source;
  USE([=] { return captured; }());
  std::printf("%s\n", account->name);
}
