kernel void stuck(global int *flag) { while (!atomic_or(flag, 0)) {} }
