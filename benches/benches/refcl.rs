//! Criterion benchmarks of kernels, builtins, the compiler and the cost of a launch.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use refcl::{
    Argument, Buffer, ChannelOrder, ChannelType, Device, Image, ImageFormat, ImageKind, Kernel,
    Program, Range, Settings,
};
use refcl_benches::{BUFFER_BYTES, Data, IMAGE_SIDE, WORKLOADS};

fn build(source: &str) -> Kernel {
    let device = Device::new(Settings::default());
    Program::build(&device, "bench.cl", source, "").unwrap().kernel("k").unwrap()
}

fn kernels(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("kernel");
    for workload in WORKLOADS {
        let (kernel, data) =
            (build(workload.source), Buffer::from_slice(&workload.input()).unwrap());
        let input = if workload.data == Data::Image {
            let format =
                ImageFormat { order: ChannelOrder::Rgba, channel_type: ChannelType::UnormInt8 };
            Argument::from(
                &Image::new(ImageKind::D2, format, [IMAGE_SIDE, IMAGE_SIDE, 1], &data).unwrap(),
            )
        } else {
            Argument::from(&data)
        };
        let arguments = [input, Argument::from(&Buffer::zeroed(BUFFER_BYTES).unwrap())];
        let range = Range::new(workload.global).with_local(workload.local);
        group.throughput(Throughput::Elements(workload.global.iter().product::<usize>() as u64));
        group.bench_function(workload.name, |bench| {
            bench.iter(|| kernel.launch(range, &arguments).unwrap())
        });
    }
}

fn builtins(criterion: &mut Criterion) {
    const COUNT: usize = 1 << 16;
    let mut group = criterion.benchmark_group("builtin");
    group.throughput(Throughput::Elements(COUNT as u64));
    let calls = [
        "sqrt(x)",
        "fma(x, x, x)",
        "exp(x)",
        "log(x)",
        "sin(x)",
        "pow(x, x)",
        "atan(x)",
        "erf(x)",
        "rootn(x, 3)",
    ];
    for (ty, call) in
        ["half", "float", "double"].into_iter().flat_map(|ty| calls.map(|call| (ty, call)))
    {
        let kernel = build(&format!(
            "kernel void k(global {ty} *out) {{
                {ty} x = 0.1f + get_global_id(0) * 1e-4f;
                out[get_global_id(0)] = {call};
            }}"
        ));
        let arguments = [Argument::from(&Buffer::zeroed(COUNT * 8).unwrap())];
        group.bench_function(BenchmarkId::new(ty, call), |bench| {
            bench.iter(|| kernel.launch(Range::new(&[COUNT]), &arguments).unwrap());
        });
    }
}

/// Functions of ten lines with a loop and a branch, all called by one kernel.
fn long_source(lines: usize) -> String {
    let function = |n| {
        format!(
            "int step{n}(int x, global int *data) {{\n    int sum = {n};\n    for (int i = 0; i < x; i++) {{\n        \
             if (data[i] > sum)\n            data[i] -= sum;\n        sum += i * {n};\n    }}\n    return sum & 3;\n}}\n"
        )
    };
    let functions: String = (0..lines / 10).map(function).collect();
    let calls: String = (0..lines / 10).map(|n| format!("    x = step{n}(x, data);\n")).collect();
    format!(
        "{functions}kernel void k(global int *data) {{\n    int x = get_global_id(0) & 3;\n{calls}}}\n"
    )
}

/// From source text to the first result, which includes optimising and making bytecode.
fn compiler(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("compiler");
    group.sample_size(10);
    let arguments = [Argument::from(&Buffer::zeroed(16).unwrap())];
    for lines in [10, 1_000, 10_000, 100_000] {
        let source = long_source(lines);
        group.throughput(Throughput::Elements(lines as u64));
        group.bench_function(BenchmarkId::new("lines", lines), |bench| {
            bench.iter(|| build(&source).launch(Range::new(&[32]), &arguments).unwrap());
        });
    }
}

fn launch(criterion: &mut Criterion) {
    let kernel = build("kernel void k() {}");
    criterion.bench_function("launch/empty", |bench| {
        bench.iter(|| kernel.launch(Range::new(&[1]), &[]).unwrap())
    });
}

criterion_group!(benches, kernels, builtins, compiler, launch);
criterion_main!(benches);
