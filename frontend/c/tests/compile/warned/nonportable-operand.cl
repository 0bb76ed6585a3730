// options:
kernel void f(global int *p, local int *near, float x, int i, float4 v, image2d_t image, sampler_t s) {
    i = x ? 1 : 2; // warns: cannot be 'float'
    i = x != 0 ? 1 : 2;
    if (x) i = !x && x;
    i = sizeof(void); // warns: 'void' has no size
    i = vec_step(void);
    float *component = &v[i]; // warns: has no address
    component = &((float *)&v)[i];
    p = (local void *)0; // warns: only for local memory
    p = (global int *)(local void *)0; // warns: only for local memory
    i = p == (local void *)0; // warns: only for local memory
    p = NULL;
    p = (global void *)0;
    read_imagef(image, i ? s : s, (int2)0); // warns: cannot choose 'sampler_t'
    read_imagef((i++, image), s, (int2)0); // warns: ',' cannot take
    read_imagef(image, (sampler_t)1, (int2)0); // warns: no cast to 'sampler_t'
    sampler_t wide = 1L; // warns: not 'long'
    sampler_t word = 1u;
    event_t done = async_work_group_copy(near, p, 1, NULL); // warns: for none, write 0
    done = async_work_group_copy(near, p, 1, 0);
    done = 0; // warns: can only initialise an event
    done = (event_t)0;
}
