//! Launch files and `.sim` files: each input is read as both, and fitted to a fixed program.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::{Corpus, fuzz_target};
use refcl_ir::Module;
use refcl_launch::Description;

const SOURCE: &str = "
typedef struct { char tag; float3 position; long pair[2]; } Item;
global int total;
kernel void numbers(global int *a, constant float4 *b, local half *c, ulong d, double2 e) {}
kernel void items(global Item *a, Item b, global void *c) { total = 1; }
kernel void images(read_only image2d_t a, sampler_t b, write_only image3d_t c) {}";
const MAX_BUFFER_BYTES: usize = 1 << 16;

static MODULE: LazyLock<Module> = LazyLock::new(|| {
    std::fs::write("k.cl", SOURCE).unwrap();
    refcl_fuzz::compile(SOURCE.as_bytes(), "-cl-std=CL3.0").unwrap()
});

fuzz_target!(|bytes: &[u8]| -> Corpus {
    // Keeps the files that an input names within the working folder.
    if bytes.contains(&b'/') || bytes.contains(&b'\\') {
        return Corpus::Reject;
    }
    let module = &*MODULE;
    for name in ["input.toml", "input.sim"] {
        std::fs::write(name, bytes).unwrap();
        let _ = Description::read(name.as_ref()).map(|it| it.bind(module, MAX_BUFFER_BYTES));
    }
    Corpus::Keep
});
