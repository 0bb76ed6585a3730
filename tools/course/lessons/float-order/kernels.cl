// Adds 16 small deposits to each large balance.
kernel void flawed(global float *balances, float deposit) {
    int i = get_global_id(0);
    float sum = balances[i];
    for (int k = 0; k < 16; k++)
        sum += deposit;
    balances[i] = sum;
}

// The same terms, with the large one last.
kernel void fixed(global float *balances, float deposit) {
    int i = get_global_id(0);
    float sum = 0;
    for (int k = 0; k < 16; k++)
        sum += deposit;
    balances[i] += sum;
}
