#define TILE_SIZE 16
typedef struct { float weight, height; } Particle;
float square(float x) { return x * x; }

kernal void values(global Particle *p, int count) {
    { int closed_block; }
    int i = get_globl_id(0) + cuont + Count + TILE_SZE + closed_blok + j;
    barrier(CLK_LOCAL_MEM_FENSE);
    p->wieght = sqaure(p->mass);
    i = get_local_id;
    work_group_barrier(0);
    later(1);
}

int later(globl int *p) {
    flaot x;
    Partcle y;
    atomic_int z;
    retrun 0;
}
