int left(void);

int main(void) { return left() != 2; }
