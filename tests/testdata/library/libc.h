int outside(int);
int word_length(int), print(int), overlap(int), total(int), distinct_threads(int);
