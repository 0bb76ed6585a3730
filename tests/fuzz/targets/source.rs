//! OpenCL C: the preprocessor, the front end, the passes and the engine.

#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

const VERSIONS: [&str; 3] = ["-cl-std=CL1.2", "-cl-std=CL2.0", "-cl-std=CL3.0"];

fuzz_target!(|bytes: &[u8]| -> Corpus {
    if may_leave_folder(bytes) {
        return Corpus::Reject;
    }
    if let Some(module) = refcl_fuzz::compile(bytes, VERSIONS[bytes.len() % VERSIONS.len()]) {
        assert_eq!(refcl_ir::verify(&module), Ok(()));
        refcl_fuzz::run_kernels(module, bytes.len() as u64);
    }
    Corpus::Keep
});

/// Whether it may include one of the machine's files. A word can be split over lines.
fn may_leave_folder(bytes: &[u8]) -> bool {
    let letters: Vec<_> = bytes.iter().copied().filter(u8::is_ascii_alphabetic).collect();
    bytes.contains(&b'/') && letters.windows(7).any(|word| word == b"include")
}
