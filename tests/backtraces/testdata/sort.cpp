// A merge sort of templates, so that much is inlined. It traps deep inside.
template <class T> struct Span {
  T *first;
  unsigned size;
  T &operator[](unsigned i) const { return first[i]; }
  Span take(unsigned n) const { return {first, n}; }
  Span drop(unsigned n) const { return {first + n, size - n}; }
};

template <class T> void copy(Span<T> from, Span<T> to) {
  for (unsigned i = 0; i < from.size; i++) to[i] = from[i];
}

template <class T, class Less> void merge(Span<T> a, Span<T> b, Span<T> out, Less less) {
  for (; a.size && b.size; out = out.drop(1)) {
    Span<T> &next = less(b[0], a[0]) ? b : a;
    out[0] = next[0];
    next = next.drop(1);
  }
  copy(a.size ? a : b, out);
}

template <class T, class Less> void sort(Span<T> all, Span<T> room, Less less) {
  if (all.size < 2) return;
  unsigned half = all.size / 2;
  sort(all.take(half), room, less);
  sort(all.drop(half), room, less);
  merge(all.take(half), all.drop(half), room, less);
  copy(room.take(all.size), all);
}

bool before(int a, int b);
int numbers[100], room[100];

int main(int argc, char **) {
  for (int i = 0; i < 100; i++) numbers[i] = i * 37 % 100 * argc;
  sort(Span<int>{numbers, 100}, Span<int>{room, 100}, [](int a, int b) { return before(a, b); });
  return numbers[0];
}
