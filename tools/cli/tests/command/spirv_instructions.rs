//! Instructions that clang seldom makes, and damaged modules, written in SPIR-V's assembly language.

use refcl_tests::spirv::assemble;

use crate::{Folder, assert_has};

/// A module whose kernel runs `code` and then stores each of `results`, which are of the type `%int`.
pub fn module(decorations: &str, declarations: &str, code: &str, results: &[&str]) -> Folder {
    let numbers: String = [-7, -1, 0, 1, 2, 3, 5, 300]
        .map(|it: i32| {
            format!("%i{} = OpConstant %int {}\n", it.to_string().replace('-', "_"), it as u32)
        })
        .concat();
    let places: String =
        (0..results.len()).map(|at| format!("%place{at} = OpConstant %int {at}\n")).collect();
    let stores = results.iter().enumerate().map(|(at, result)| {
        format!("%at{at} = OpPtrAccessChain %pointer %out %place{at}\nOpStore %at{at} %{result}\n")
    });
    let text = format!(
        "OpCapability Addresses\nOpCapability Kernel\n%std = OpExtInstImport \"OpenCL.std\"
        OpMemoryModel Physical64 OpenCL\nOpEntryPoint Kernel %k \"k\"\nOpName %out \"out\"
        {decorations}
        %void = OpTypeVoid\n%bool = OpTypeBool\n%char = OpTypeInt 8 0\n%int = OpTypeInt 32 0
        %float = OpTypeFloat 32\n%pointer = OpTypePointer CrossWorkgroup %int
        %signature = OpTypeFunction %void %pointer
        {numbers}{places}{declarations}
        %k = OpFunction %void None %signature\n%out = OpFunctionParameter %pointer\n%entry = OpLabel
        {code}
        {}OpReturn\nOpFunctionEnd",
        String::from_iter(stores)
    );
    let folder = Folder::with(&[]);
    folder.write("k.spv", assemble(&text, "1.6"));
    folder
}

#[track_caller]
pub fn gives(folder: &Folder, keys: &str, expected: &[i32]) {
    let launch = format!(
        "version = 2\nsource = 'k.spv'\nglobal = 1\n{keys}\n[arguments]\nout.expect = {expected:?}"
    );
    folder.write("k.toml", launch);
    folder.refcl("launch k.toml").expect_code(0);
    folder.refcl("launch k.toml --check").expect_code(0);
}

#[test]
fn remainders_take_the_sign_of_the_dividend_or_of_the_divisor() {
    let code = "%a = OpSRem %int %i_7 %i3\n%b = OpSMod %int %i_7 %i3\n%c = OpSMod %int %i5 %i_7
        %x = OpConvertSToF %float %i_7\n%y = OpConvertSToF %float %i3
        %r = OpFRem %float %x %y\n%m = OpFMod %float %x %y
        %d = OpConvertFToS %int %r\n%e = OpConvertFToS %int %m";
    gives(&module("", "", code, &["a", "b", "c", "d", "e"]), "", &[-1, 2, -2, -1, 2]);
}

#[test]
fn integers_of_odd_widths_wrap_compare_and_lie_in_memory_as_their_width_says() {
    let declarations = "%i33 = OpTypeInt 33 0\n%i24 = OpTypeInt 24 0\n%i4 = OpTypeInt 4 0
        %bools = OpTypeVector %bool 4\n%true = OpConstantTrue %bool\n%false = OpConstantFalse %bool
        %to24 = OpTypePointer CrossWorkgroup %i24";
    let code = "%wide = OpUConvert %i33 %i_1\n%square = OpIMul %i33 %wide %wide
        %twice = OpIAdd %i33 %wide %wide\n%high = OpShiftRightArithmetic %i33 %twice %i5
        %a = OpUConvert %int %square\n%b = OpUConvert %int %high
        %small = OpUConvert %i24 %i_7\n%c = OpSConvert %int %small\n%d = OpUConvert %int %small
        %zero = OpUConvert %i24 %i0\n%less = OpSLessThan %bool %small %zero\n%e = OpSelect %int %less %i1 %i0
        %mask = OpCompositeConstruct %bools %true %false %true %true
        %bits = OpBitcast %i4 %mask\n%f = OpUConvert %int %bits
        OpStore %out %i_1\n%low = OpBitcast %to24 %out\nOpStore %low %zero Aligned 4\n%g = OpLoad %int %out";
    let folder = module("", declarations, code, &["a", "b", "c", "d", "e", "f", "g"]);
    gives(&folder, "", &[1, -1, -7, 0xFF_FFF9, 1, 13, -0x100_0000]);
}

#[test]
fn decorations_round_and_saturate_conversions() {
    let decorations = "OpDecorate %a FPRoundingMode RTN\nOpDecorate %b FPRoundingMode RTE
        OpDecorate %group SaturatedConversion\n%group = OpDecorationGroup\nOpGroupDecorate %group %byte";
    let code = "%a = OpConvertFToS %int %x\n%b = OpConvertFToS %int %x\n%c = OpConvertFToS %int %x
        %byte = OpUConvert %char %i300\n%d = OpUConvert %int %byte
        %none = OpSatConvertSToU %char %i_7\n%e = OpUConvert %int %none";
    let folder =
        module(decorations, "%x = OpConstant %float -2.5", code, &["a", "b", "c", "d", "e"]);
    gives(&folder, "", &[-3, -2, -2, 255, 0]);
}

#[test]
fn structs_are_values_and_carries_and_packed_products_are_exact() {
    let declarations = "%pair = OpTypeStruct %int %int\n%pairs = OpTypeArray %pair %i2
        %none = OpConstantNull %pairs\n%private = OpTypePointer Function %pairs";
    let code = "%variable = OpVariable %private Function
        %sum = OpIAddCarry %pair %i_1 %i3\n%product = OpSMulExtended %pair %i_7 %i300
        %one = OpCompositeInsert %pairs %sum %none 0\n%both = OpCompositeInsert %pairs %product %one 1
        OpStore %variable %both\n%again = OpLoad %pairs %variable
        %a = OpCompositeExtract %int %again 0 0\n%b = OpCompositeExtract %int %again 0 1
        %c = OpCompositeExtract %int %again 1 0\n%d = OpCompositeExtract %int %again 1 1
        %e = OpSDot %int %i_7 %i300 PackedVectorFormat4x8Bit";
    let folder = module("", declarations, code, &["a", "b", "c", "d", "e"]);
    gives(&folder, "", &[2, 1, -2100, -1, -7 * 44 - 1]);
}

#[test]
fn a_launch_file_sets_constants_and_a_capture_keeps_them() {
    let decorations = "OpDecorate %n SpecId 1\nOpDecorate %x SpecId 2\nOpDecorate %flag SpecId 3";
    let declarations = "%n = OpSpecConstant %int 4\n%x = OpSpecConstant %float 1\n%flag = OpSpecConstantFalse %bool
        %a = OpSpecConstantOp %int Select %flag %n %i0\n%b = OpSpecConstantOp %int ConvertFToS %x";
    let folder = module(decorations, declarations, "", &["a", "b"]);
    gives(&folder, "", &[0, 1]);
    gives(&folder, "constants = { 1 = -9, 2 = 6.5, 3 = true }", &[-9, 6]);
    folder.refcl("launch k.toml --capture runs").expect_code(0);
    folder.refcl("compare runs --with refcl").expect_code(0);

    folder.write("k.toml", folder.read("k.toml").replace("3 = true", "4 = true"));
    assert_has(&folder.refcl("launch k.toml").stderr, "no constant with the SpecId 4");
}

#[test]
fn blocks_may_come_in_any_order_and_a_switch_may_have_several_ways_to_one() {
    let code = "OpBranch %choose
        %join = OpLabel\n%a = OpPhi %int %late %choose %late %choose %i0 %other\nOpBranch %end
        %other = OpLabel\nOpBranch %join
        %choose = OpLabel\n%late = OpIAdd %int %i2 %i3\nOpSwitch %late %other 9 %join 1 %other 5 %join 2 %other
        %end = OpLabel";
    gives(&module("", "", code, &["a"]), "", &[5]);
}

#[test]
fn intrinsics_of_llvm_and_mangled_builtins_need_no_definition() {
    let decorations = "OpDecorate %sat LinkageAttributes \"llvm.usub.sat.i32\" Import
        OpDecorate %umax LinkageAttributes \"_Z3maxjj\" Import\nOpDecorate %smax LinkageAttributes \"_Z3maxii\" Import";
    let import = |name| {
        format!(
            "%{name} = OpFunction %int None %binary\n%{name}1 = OpFunctionParameter %int
        %{name}2 = OpFunctionParameter %int\nOpFunctionEnd\n"
        )
    };
    let declarations = format!(
        "%binary = OpTypeFunction %int %int %int\n{}",
        ["sat", "umax", "smax"].map(import).concat()
    );
    let code = "%a = OpFunctionCall %int %sat %i2 %i5\n%b = OpFunctionCall %int %umax %i_7 %i5
        %c = OpFunctionCall %int %smax %i_7 %i5";
    gives(&module(decorations, &declarations, code, &["a", "b", "c"]), "", &[0, -7, 5]);
}

#[test]
fn a_bad_module_gets_a_log_that_names_the_instruction_and_the_cause() {
    let huge = "%length = OpConstant %int 100000\n%table = OpTypeArray %int %length";
    for (declarations, code, instruction, cause) in [
        ("", "%a = OpFAdd %int %i1 %i2", "OpFAdd", "wrong types"),
        ("", "%a = OpIAdd %int %i1 %nothing", "OpIAdd", "is not defined"),
        ("", "%a = OpCompositeExtract %int %i1 3", "OpCompositeExtract", "no member 3"),
        ("", "%a = OpExtInst %float %std sqrt %out", "OpExtInst", "argument 1 of 'sqrt'"),
        ("", "%a = OpDPdx %float %i1", "OpDPdx", "does not have this instruction"),
        ("%wide = OpTypeInt 128 0", "", "OpTypeInt", "1 to 64 bits"),
        ("OpCapability PipeStorage", "", "OpCapability", "capability PipeStorage"),
        ("OpCapability FunctionPointersINTEL", "", "OpCapability", "function pointers"),
        (huge, "%a = OpUndef %table", "OpUndef", "limit of 65536"),
    ] {
        let log = module("", declarations, code, &[]).refcl("build k.spv").expect_code(1).stderr;
        assert_has(&log, &format!("{instruction} at word "));
        assert_has(&log, cause);
    }
}

#[test]
fn no_damage_to_a_word_crashes_a_build() {
    let code = "%a = OpSMod %int %i_7 %i3\n%x = OpConvertSToF %float %a\n%y = OpExtInst %float %std sqrt %x";
    let whole = std::fs::read(module("", "", code, &["a"]).path("k.spv")).unwrap();
    let device = refcl::Device::new(refcl::Settings::default());
    let mut refusals = 0;
    for (at, change) in (4..whole.len()).flat_map(|at| [1, 2, 0x80].map(|change| (at, change))) {
        let mut damaged = whole.clone();
        damaged[at] ^= change;
        if let Err(error) = refcl::Program::build(&device, "k.spv", &damaged, "") {
            assert_eq!(error.status, refcl::Status::BuildProgramFailure, "{error}");
            refusals += 1;
        }
    }
    assert!(refusals > whole.len());
}

#[test]
fn a_step_with_no_cast_before_it_is_in_the_type_that_it_gives() {
    let declarations = "%array = OpTypeArray %int %i2\n%to_array = OpTypePointer CrossWorkgroup %array
        %to_char = OpTypePointer CrossWorkgroup %char\n%four = OpConstant %int 4
        %both = OpConstantComposite %array %i3 %i5\n%table = OpVariable %to_array CrossWorkgroup %both
        %second = OpSpecConstantOp %to_char InBoundsPtrAccessChain %table %four";
    let code = "%cast = OpBitcast %pointer %second\n%a = OpLoad %int %cast";
    gives(&module("", declarations, code, &["a"]), "", &[5]);
}
