// options: -Wno-nonportable-constant
constant short table[] = {[1 ... 2] = 7, 9};
constant struct { char tag; constant short *entry; uchar2 pair; } item = {'a', &table[2], (uchar2)(1, 2).yx};
constant short copied = table[3];
