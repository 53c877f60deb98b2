#include "stock.h"

#include <cstdlib>
#include <memory>

#include "rules_cc/cc/runfiles/runfiles.h"

using rules_cc::cc::runfiles::Runfiles;

int main() {
  std::unique_ptr<Runfiles> runfiles(Runfiles::CreateForTest());
  return runfiles && count_items(runfiles->Rlocation(std::getenv("SHELF"))) == 42 ? 0 : 1;
}
