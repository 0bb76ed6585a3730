//! Makes SPIR-V with tools that share no code with refcl: clang and LLVM's translator, and the
//! assembler of SPIRV-Tools.

use std::path::Path;
use std::process::Command;

/// The translator's extensions that refcl takes.
const EXTENSIONS: [&str; 8] = [
    "+SPV_KHR_bit_instructions",
    "+SPV_KHR_integer_dot_product",
    "+SPV_INTEL_arbitrary_precision_integers",
    "+SPV_INTEL_subgroups",
    "+SPV_KHR_expect_assume",
    "+SPV_KHR_linkonce_odr",
    "+SPV_EXT_shader_atomic_float_add",
    "+SPV_EXT_shader_atomic_float_min_max",
];

fn succeed(command: &mut Command) {
    let hint = "sudo apt-get install clang-15 llvm-spirv-15 spirv-tools";
    let output =
        command.output().unwrap_or_else(|cause| panic!("{command:?}: {cause}; try {hint}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

/// Compiles OpenCL C, or C++ for OpenCL from a `.clcpp` file. `options` are clang's.
pub fn compile(source: &Path, options: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let [bitcode, module] = ["k.bc", "k.spv"].map(|name| folder.path().join(name));
    let mut clang = Command::new("clang-15");
    clang.args(["-c", "-w", "-target", "spir64", "-emit-llvm", "-Xclang", "-no-opaque-pointers"]);
    succeed(
        clang
            .arg("-ffp-contract=off")
            .args(options.split_whitespace())
            .arg(source)
            .arg("-o")
            .arg(&bitcode),
    );
    let mut translator = Command::new("llvm-spirv-15");
    translator.arg(format!("--spirv-ext={}", EXTENSIONS.join(",")));
    succeed(translator.arg(bitcode).arg("-o").arg(&module));
    std::fs::read(module).unwrap()
}

/// `version` is such as `1.4`. The assembler does not validate.
pub fn assemble(text: &str, version: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let [source, module] = ["k.spvasm", "k.spv"].map(|name| folder.path().join(name));
    std::fs::write(&source, text).unwrap();
    let mut assembler = Command::new("spirv-as");
    succeed(
        assembler
            .arg("--target-env")
            .arg(format!("spv{version}"))
            .arg(source)
            .arg("-o")
            .arg(&module),
    );
    std::fs::read(module).unwrap()
}

/// Ids are called by the names that the module gives them.
pub fn disassemble(module: &[u8]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let [binary, text] = ["k.spv", "k.spvasm"].map(|name| folder.path().join(name));
    std::fs::write(&binary, module).unwrap();
    succeed(Command::new("spirv-dis").arg(binary).arg("-o").arg(&text));
    std::fs::read_to_string(text).unwrap()
}
