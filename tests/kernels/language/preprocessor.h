#pragma once
#define JOIN(a, b) a##b
#define FROM_HEADER 1234
struct DefinedOnce { int member; };
