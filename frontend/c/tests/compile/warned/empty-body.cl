// options: -cl-std=CL1.2
#define NOTHING(x)
kernel void k(global int *o, int n) {
    int i = 0;
    if (i < n); o[i] = 1; // warns: this ';' ends the 'if'
    for (; i < n; i++); { o[i] = 1; } // warns: this ';' ends the 'for'
    while (i < n) ; { o[i++] = 1; } // warns: this ';' ends the 'while'
    if (i < n) NOTHING(i);
    if (i < n); else o[0] = 1;
    while (o[i++]);
    o[0] = i;
}
