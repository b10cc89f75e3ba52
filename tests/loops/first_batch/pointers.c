#include "../harness.h"

static void add_apart(int *to, const int *from, int n) {
  for (int i = 0; i < n; i++) to[i] += from[i + 1];  // independent
}

static void add_overlapping(int *to, const int *from, int n) {
  for (int i = 0; i < n; i++) to[i] += from[i];  // dependent
}

static void parameters(void) {
  add_apart(a, b, N);
  add_apart(c, c + N, N);
  add_overlapping(a, b, N);
  add_overlapping(c + 1, c, N);
}

static void aliases(void) {
  int *p = a, *q = a + 3, *either = unknown(1) ? b : c;
  for (int i = 0; i < N; i++) p[i] = q[i] + 1;  // dependent
  for (int i = 0; i < N; i++) p[i + 3] = q[i] + 1;  // independent
  for (int i = 0; i < N; i++) either[i + 1] = b[i];  // dependent: same memory
  x[0] = b[N];
  for (int i = 0; i < N; i++) either[i + 1] = a[i];  // independent
  result = hash(b, sizeof b) + hash(a, sizeof a);
  for (int *each = c; each != c + N; ++each) *each += 1;  // independent
  for (int *to = a, *from = b; to < a + N; to++, from++) *to = *from;  // independent
  for (int i = 0; i < N; i++) ((char *)c)[4 * i + 4] = (char)c[i];  // dependent
}

static void allocations(void) {
  int n = unknown(N);
  int *p = malloc(n * sizeof *p), *q = calloc(n + 1, sizeof *q);
  for (int i = 0; i < n; i++) p[i] = q[i + 1] + i;  // independent
  for (int t = 0; t < 3; t++) {  // dependent
    for (int i = 1; i < n - 1; i++) q[i] = p[i - 1] + p[i + 1] + t;  // independent
    int *old = p;
    p = q;
    q = old;
  }
  a[0] = p[n - 2];
  for (int t = 0; t < 3; t++) {  // dependent
    for (int i = 1; i < n - 1; i++) q[i] = p[i - 1] + 1 + t;  // dependent
    p = q;
  }
  result = hash(q, n * sizeof *q);
}

static void rows(void) {
  int n = unknown(6), **own = malloc(n * sizeof *own), **shared = malloc(n * sizeof *shared);
  for (int i = 0; i < n; i++) own[i] = calloc(n, sizeof(int));  // independent
  for (int i = 0; i < n; i++) shared[i] = a + i;  // independent
  for (int i = 0; i < n; i++)  // independent
    for (int j = 0; j < n; j++) own[i][j] += i + j;  // independent
  for (int i = 0; i < n; i++)  // dependent
    for (int j = 0; j < n; j++) shared[i][j] = i;  // independent
  for (int i = 1; i < n; i++) own[i][0] = own[i - 1][0] + 7;  // dependent
  own[3] = own[2];
  for (int i = 0; i < n; i++) own[i][1] = i;  // dependent
  result = own[n - 1][0] + 100 * own[2][1];
}

struct point { int x, y; };
struct list { int value; struct list *next; };
struct vector { int size, *data; };
static struct point points[N + 1];

static void scale(struct vector *v) {
  for (int i = 0; i < v->size; i++) v->data[i] *= 2;  // independent
}

static void structures(void) {
  struct point held;
  for (int i = 0; i < N; i++) points[i].x = points[i + 1].y + i;  // independent
  for (int i = 0; i < N; i++) {  // independent
    held = points[i];
    a[i] = held.x + held.y;
  }
  for (int i = 0; i < N; i++) points[i + 1] = points[i];  // dependent
  result = hash(points, sizeof points);
  struct vector v = {N, b};
  scale(&v);
  struct list second = {2, 0}, first = {1, &second};
  for (struct list *each = &first; each; each = each->next) each->value++;  // dependent
}

int main(void) { RUN(parameters), RUN(aliases), RUN(allocations), RUN(rows), RUN(structures); }
