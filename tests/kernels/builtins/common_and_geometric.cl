kernel void k(global float *out) {
    float3 v = (float3)(3, 0, 4) + out[0];
    out[0] = length(v);                               // expect: floats 5
    out[1] = dot(v, (float3)(1, 2, 3));               // expect: floats 15
    out[2] = distance(v.xy, (float2)(3, 2));          // expect: floats 2
    vstore3(cross(v, (float3)(1, 1, 1)), 1, out);     // expect: floats -4 1 3
    out[6] = normalize(v.yz).y;                       // expect: floats 1
    out[7] = mix(v.x, 7.0f, 0.25f);                   // expect: floats 4
    out[8] = smoothstep(2.0f, 4.0f, v.x);             // expect: floats 0.5
    vstore3(step(3.0f, v), 3, out);                   // expect: floats 1 0 1
    out[12] = sign(-v.y);                             // expect: floats -0
}
