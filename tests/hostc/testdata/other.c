/* A second library, with a name of the first's. */
int add(int a, int b) { return 100 + a + b; }
__int128 wide(__int128 n) { return n; }
