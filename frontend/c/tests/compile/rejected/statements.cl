int ping(int);
int pong(int x) { return ping(x); }
int ping(int x) { return pong(x); }
int f(int x) {
    break;
    continue;
    case 1:;
    switch (x) { case 1: case 0 ... 2: default: default: case x:; }
    switch (1.0f) {}
again:
again:
    goto nowhere;
    goto inside;
    x = ({ inside: 1; });
    return;
}
void g(void) { return 1; }
