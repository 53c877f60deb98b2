// pnacl cc --library -O2 -s frozen.c -Wl,--export=twice,--export=ask,--export=origin,--import=outside -o version2.pexe
struct point { short x, y; } origin = {3, 4};
int outside(int);
int twice(int n) { return 2 * n; }
int ask(int n) { return outside(n) + 1; }
