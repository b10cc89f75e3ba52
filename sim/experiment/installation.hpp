#pragma once

#include "sim/system/installation.hpp"  // SCAFFOLD
