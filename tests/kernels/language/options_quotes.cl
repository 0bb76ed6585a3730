// options: -D DIGIT='1' -DBREAK='\n' -DSLASH='\\' -D SUM="2 + 3" -DWORD=\"text\" -DSTR(x)=#x -DLAST=7
// expect: values 49 10 92 5 5 4 7
kernel void k(global int *out) {
    int values[] = {DIGIT, BREAK, SLASH, SUM, sizeof WORD, sizeof STR(abc), LAST};
    for (int i = 0; i < 7; i++) out[i] = values[i];
}
// no spirv: it is about build options
