// options: -cl-std=CL2.0
void f(float4 v, float16 wide) {
    v.x = v.a; // warns: '.a' needs -cl-std=CL3.0
    v.xy = wide.sab;
}
