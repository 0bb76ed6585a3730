#include "factor.h"
int tripled(int x) { return FACTOR * x + SHIFT; }
