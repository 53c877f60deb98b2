// Each line that ends in "refused" must be an error, and no other.
#include "shapes_sandbox.hpp"

namespace ss = shapes_sandbox;
using pnacl::ptr;

void misuse(ss::library &s, ptr<ss::node> node, ptr<const char> text, char *own, std::vector<std::string> strings, const int32_t constant) {
  s.upper(text.cast<char>(), 1);
  (void)*node;                                   // refused
  (void)node->size;                              // refused
  (void)text[0];                                 // refused
  const char *raw = text;                        // refused
  (void)reinterpret_cast<void *>(node);          // refused
  (void)node.load().next->size;                  // refused
  s.upper(own, 1);                               // refused
  s.upper(text, 1);                              // refused
  s.upper(node, 1);                              // refused
  s.upper("constant", 1);                        // refused
  s.visit(nullptr, 0, own);                      // refused
  s.visit([](int32_t, void *) { return 0; }, 0, nullptr);  // refused
  s.add(node, 1);                                // refused
  s.format(nullptr, 0, "%p", &s);                // refused
  text.store('a');                               // refused
  node.field(&ss::node::name).store(own);        // refused
  node.field(&ss::point::x);                     // refused
  node.cast<char *>().load();                    // refused
  node.cast<bool>().load();                      // refused
  node.string();                                 // refused
  pnacl::in(strings);                            // refused
  pnacl::inout(constant);                        // refused
  ss::library copy = s;                          // refused
}
