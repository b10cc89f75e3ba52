#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <valarray>
#include <vector>

#include "../harness.h"

using Table = std::vector<std::vector<double>>;

struct Mesh {
  int cells;
  std::vector<double> pressure, flux;
  explicit Mesh(int count) : cells(count), pressure(x, x + count), flux(count + 1) {}
};

static Table multiply(const Table& left, const Table& right) {
  Table product(left.size(), std::vector<double>(right[0].size()));
  for (size_t i = 0; i < left.size(); i++)  // independent
    for (size_t j = 0; j < right[0].size(); j++)  // independent
      for (size_t k = 0; k < right.size(); k++) product[i][j] += left[i][k] * right[k][j];  // independent
  return product;
}

static void tables() {
  Table square(unknown(4), std::vector<double>(4, 1));
  for (auto& row : square)  // independent
    for (auto& value : row) value *= 2;  // independent
  Table power = square;
  for (int k = 0; k < 3; k++) power = multiply(power, square), power[0][0] += k;  // dependent
  result = power[0][0];
}

static void meshes() {
  Mesh mesh(unknown(N));
  for (int i = 1; i < mesh.cells; i++) mesh.flux[i] = mesh.pressure[i] - mesh.pressure[i - 1];  // independent
  for (int i = 1; i < mesh.cells; i++) {  // dependent
    mesh.pressure[i - 1] = mesh.pressure[i - 1] / 2 + mesh.flux[i];
    mesh.pressure[i] -= mesh.flux[i];
  }
  std::valarray<double> squares(N);
  for (int i = 0; i < N; i++) squares[i] = std::pow(mesh.pressure[i], 2) + std::abs(a[i]);  // independent
  std::array<std::array<int, 4>, 4> block{};
  for (int i = 0; i < 4; i++)  // independent
    for (int j = 0; j < 4; j++) block[i][j] = std::min(a[i], b[j]);  // independent
  std::deque<int> queue(N);
  for (int i = 0; i < N; i++) queue[i] = i;  // independent
  for (int i = 0; i < N; i++) std::fill(m[i], m[i] + N, i);  // independent
  for (int i = 0; i < N; i++) std::sort(w[i], w[i] + N);  // independent
  result = squares[5] + block[1][2] + queue[3];
}

int main() { RUN(tables), RUN(meshes); }
