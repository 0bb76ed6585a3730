struct holder { unknown_t lost; int kept; };
constant int extent = undeclared;
int f(int n) {
    int varying[n];
    int sized[extent];
    struct holder holder = {1, 2};
    varying[0] = holder.lost + holder.kept + sizeof(sized);
    int x = first + second;
    int list[] = {third, 1, fourth};
    return first * x + log(first) + list[0];
}
