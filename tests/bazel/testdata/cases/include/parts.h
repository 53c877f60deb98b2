int left(void);
int right(void);
