#include "models/program/characteristics.hpp"

#include <gtest/gtest.h>

namespace egret::program {
namespace {

enum Characteristic { kParallelism, kIndependentLoops, kSerialCode, kTechnologies, kDataDependencies };

Program alone(Subprogram part) {
  part.work = 1e12;
  return {.name = "one", .subprograms = {part}};
}

TEST(Characteristics, ParallelismIsTheLesserOfSpeedupAndUsableCores) {
  // A serial share of 1e-3 is three of the scale's four decades; 32 cores are half of the way to 1,024.
  EXPECT_NEAR(characterize(alone({.name = "a", .parallel_share = 0.999}))[kParallelism].low, 0.75, 1e-9);
  EXPECT_NEAR(characterize(alone({.name = "a", .parallel_share = 0.999, .max_cores = 32}))[kParallelism].high, 0.5,
              1e-9);
}

TEST(Characteristics, AWideTierIsParallelWithoutParallelLoops) {
  const Program program{.name = "bag", .subprograms = std::vector<Subprogram>(8, {.name = "task", .work = 1e12})};
  EXPECT_NEAR(characterize(program)[kParallelism].low, 0.5, 1e-9);  // 8 is half of the way to 64
}

TEST(Characteristics, WhatOnlyTheSourceTellsIsAnInterval) {
  // Weights 4 and 1 give r = 0.4, so the result is 0.6 * 0.9 + 0.4 * med(0.9, count; 0.5).
  const Program program = alone({.name = "a", .parallel_share = 0.9});
  const Interval without_source = characterize(program)[kIndependentLoops];
  EXPECT_NEAR(without_source.low, 0.74, 1e-9);
  EXPECT_NEAR(without_source.high, 0.9, 1e-9);
  const SourceIndicators source{{0.75, 0.75}, {0.2, 0.2}, {0.25, 0.25}, {0.9, 0.9}};
  const Interval with_source = characterize(program, source)[kIndependentLoops];
  EXPECT_NEAR(with_source.low, 0.84, 1e-9);
  EXPECT_NEAR(with_source.high, 0.84, 1e-9);
}

TEST(Characteristics, SerialCodeFollowsTheDecadesOfTheSerialShare) {
  // 1e-3 is level 0.25, and r = 0.2: 0.8 * 0.25 + 0.2 * med(0.25, unknown; 0.5).
  const Interval serial = characterize(alone({.name = "a", .parallel_share = 0.999}))[kSerialCode];
  EXPECT_NEAR(serial.low, 0.25, 1e-9);
  EXPECT_NEAR(serial.high, 0.3, 1e-9);
}

TEST(Characteristics, TechnologiesTellMessagePassingFromAccelerators) {
  const auto level = [](double accelerated, bool distributed) {
    return characterize(
               alone({.name = "a", .accelerator_share = accelerated, .distributed = distributed}))[kTechnologies]
        .low;
  };
  EXPECT_NEAR(level(0, false), 0, 1e-9);
  EXPECT_NEAR(level(0, true), 0.4, 1e-9);
  EXPECT_NEAR(level(1, false), 0.6, 1e-9);
  EXPECT_NEAR(level(1, true), 1, 1e-9);
}

TEST(Characteristics, DataDependenciesFollowTheBytesPerFlop) {
  EXPECT_NEAR(characterize(alone({.name = "a"}))[kDataDependencies].low, 0, 1e-9);
  EXPECT_NEAR(characterize(alone({.name = "a", .communication = 1e9}))[kDataDependencies].low, 0.5, 1e-9);
}

}  // namespace
}  // namespace egret::program
