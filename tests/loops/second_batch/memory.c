#include "../harness.h"

static int *source, *target, gap = 1, width = 8;
static int slots[18] = {1, 3, 5, 7, 9, 11, 25, 27, 29, 31, 33, 35, 49, 51, 53, 55, 57, 59};
typedef struct { int rows, columns; double *cells; } Matrix;
typedef union { int whole; unsigned char bytes[4]; } Word;

static void global_pointers(void) {
  source = a, target = b;
  for (int i = 0; i < N; i++) target[i + gap] = source[i];  // independent
  target = a;
  for (int i = 0; i < N; i++) target[i + gap] = source[i] + 1;  // dependent
  gap = unknown(0) ? N : 2;
  for (int i = 0; i < N; i++) c[i + gap] = c[i] + 1;  // dependent
  for (int i = 0; i < 8; i++)  // independent
    for (int j = 0; j < 8; j++) x[i * width + j] += j;  // independent
}

static void shared_base(void) {
  double *low = x, *high = x + 12, *higher = y + 14;
  for (int i = 0; i < 18; i++) low[slots[i]] += 1, high[slots[i]] *= 3;  // independent
  for (int i = 0; i < 18; i++) y[slots[i]] += 1, higher[slots[i]] *= 3;  // dependent
}

static Matrix create(int rows, int columns) {
  Matrix made = {rows, columns, calloc(rows * columns, sizeof(double))};
  if (!made.cells) exit(1);
  return made;
}

static double *cell(Matrix *of, int i, int j) { return of->cells + i * of->columns + j; }

static void transpose(Matrix *to, Matrix *from) {
  for (int i = 0; i < to->rows; i++)  // independent
    for (int j = 0; j < to->columns; j++) *cell(to, i, j) = *cell(from, j, i) + i;  // independent
}

static void transpose_in_place(Matrix *to, Matrix *from) {
  for (int i = 0; i < to->rows; i++)  // dependent
    for (int j = 0; j < to->columns; j++) *cell(to, i, j) = *cell(from, j, i) + i;  // independent
}

static void matrices(void) {
  int n = unknown(5);
  Matrix first = create(n, n), second = create(n, n), view = first;
  transpose(&first, &second);
  transpose_in_place(&view, &first);
  result = hash(first.cells, n * n * sizeof(double));
}

static double ***volume(int n) {
  double ***planes = malloc(n * sizeof *planes);
  for (int i = 0; i < n; i++) {  // independent
    planes[i] = malloc(n * sizeof **planes);
    for (int j = 0; j < n; j++) planes[i][j] = calloc(n, sizeof(double));  // independent
  }
  return planes;
}

static void jagged(void) {
  int n = unknown(4);
  double ***u = volume(n), ***v = volume(n), *block = calloc(n * n, sizeof(double)), *lines[8];
  for (int i = 1; i < n; i++)  // independent
    for (int j = 0; j < n; j++)  // independent
      for (int k = 0; k < n; k++) u[i][j][k] = v[i - 1][k][j] + i + j;  // independent
  for (int i = 1; i < n; i++) u[i][1][1] += u[i - 1][1][1];  // dependent
  for (int i = 0; i < n; i++) lines[i] = block + i * n;  // independent
  for (int i = 0; i < n; i++)  // independent
    for (int j = 0; j < n; j++) lines[i][j] = i;  // independent
  result = u[n - 1][1][1];
}

static void punning(void) {
  Word words[N + 1] = {{0}};
  struct { unsigned low : 4, high : 4; } nibbles[N] = {{0}};
  for (int i = 0; i < N; i++) words[i + 1].bytes[0] = words[i].whole + 1;  // dependent
  for (int i = 0; i < N; i++) nibbles[i].low = i;  // independent
  for (int i = 0; i < N; i++) memset(a + i, i, 2 * sizeof(int));  // dependent
  for (int i = 0; i < N; i++) memset(b + 2 * i, i, 2 * sizeof(int));  // independent
  result = words[N].whole + nibbles[3].low;
}

static void bump(int *counter) { ++*counter; }
static void split(int value, int *high, int *low) { *high = value / 4, *low = value % 4; }
static int total;
static int running(int value) { return total += value; }
static int halve(int value) { return value / 2; }

static void through_calls(void) {
  int k = 0, high, low, limit = N, (*chosen)(int) = halve;
  for (int i = 0; i < N; i++) a[k] = i, bump(&k);  // dependent
  for (int i = 0; i < N; i++) {  // independent
    split(b[i], &high, &low);
    b[i] = high - low;
  }
  for (int i = 0; i < N; i++) c[i] = running(i);  // dependent
  for (int i = 0; i < N; i++) x[i] = chosen(i);  // independent
  for (int i = 0; i < limit; i++)  // dependent
    if (y[i] > 10) limit--;
  result = limit;
}

int main(void) { RUN(global_pointers), RUN(shared_base), RUN(matrices), RUN(jagged), RUN(punning), RUN(through_calls); }
