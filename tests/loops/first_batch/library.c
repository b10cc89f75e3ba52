/* No main: these functions may be called with any arguments. */
extern void log_value(double);
double scratch;

void copy(double *to, const double *from, int n) {
  for (int i = 0; i < n; i++) to[i] = from[i];  // dependent: same memory
}

void copy_apart(double *restrict to, const double *restrict from, int n) {
  for (int i = 0; i < n; i++) to[i] = from[i + 1];  // independent
}

void scale(double *values, const int *factors, int n) {
  for (int i = 0; i < n; i++) values[i] *= factors[i];  // independent
}

void clear(int n, int p, double grid[n][p]) {
  for (int i = 0; i < n; i++)  // independent
    for (int j = 0; j < p; j++) grid[i][j] = 0;  // independent
}

void clear_rows(double **rows, int n) {
  for (int i = 0; i < n; i++)  // dependent
    for (int j = 0; j < n; j++) rows[i][j] = i;  // independent
}

void add_up(double *total, const double *values, int n) {
  for (int i = 0; i < n; i++) *total += values[i];  // dependent
}

void log_all(const double *values, int n) {
  for (int i = 0; i < n; i++) log_value(values[i]);  // dependent: log_value
}

void through_global(double *restrict values, int n) {
  for (int i = 0; i < n; i++) {  // dependent
    scratch = values[i];
    values[i] = scratch * scratch;
  }
}

void retry(int *values) {
  int i = 0;
again:
  for (int j = 0; j < 4; j++) values[j * (1 - i)] = j;  // dependent: jumps
  if (i++ == 0) goto again;
}
