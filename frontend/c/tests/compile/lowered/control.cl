int f(int n) {
    for (; n > 0 && n != 5; n--)
        if (n / n) continue;
    switch (n) {
    case 1 ... 3: return 1;
    }
    return 0;
}
