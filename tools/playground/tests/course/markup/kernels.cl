#include "step.h"
// </script><img src=x onerror=alert(3)>
kernel void mark(global int *out) { out[get_global_id(0)] = STEP; }
