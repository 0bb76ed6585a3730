//! Measures one row of the table on whichever device the loader gives.

use std::error::Error;
use std::time::{Duration, Instant};

use refcl_benches::{BUFFER_BYTES, Data, IMAGE_SIDE, WORKLOADS, Workload};
use refcl_client::{Api, Argument, Context, ImageShape, Range, sys};
use serde::{Deserialize, Serialize};

/// From loading the driver to a tiny kernel's result.
pub const FIRST_RESULT: &str = "first result";
/// The median of many empty launches, each with `clFinish`.
pub const EMPTY_LAUNCH: &str = "empty launch";

const MOST_LAUNCHES: usize = 20;
const LAUNCH_BUDGET: Duration = Duration::from_millis(400);
const EMPTY_LAUNCHES: usize = 2001;
const ONE_WORK_ITEM: Range = Range { global: &[1], local: &[1], offset: &[] };

#[derive(Serialize, Deserialize)]
pub struct Measurement {
    pub seconds: f64,
    pub output: Vec<u32>,
}

pub fn row(name: &str, small: bool) -> Result<Measurement, Box<dyn Error>> {
    let start = Instant::now();
    let context =
        Api::loader()?.devices().first().ok_or("the loader found no device")?.context()?;
    let (time, output) = match WORKLOADS.iter().find(|each| each.name == name) {
        Some(workload) => kernel(&context, workload, small)?,
        None if name == FIRST_RESULT => {
            let program = context.build(b"kernel void k(global int *out) { *out += 7; }", "")?;
            let out = context.buffer(&[0; 4])?;
            context.launch(
                &context.kernel(&program, "k")?,
                ONE_WORK_ITEM,
                &[Argument::Buffer(&out)],
            )?;
            let output = context.read(&out)?;
            (start.elapsed(), output)
        }
        None => {
            let kernel = context.kernel(&context.build(b"kernel void k() {}", "")?, "k")?;
            let times =
                (0..EMPTY_LAUNCHES).map(|_| timed(|| context.launch(&kernel, ONE_WORK_ITEM, &[])));
            let mut times = times.collect::<Result<Vec<_>, _>>()?;
            times.sort();
            (times[EMPTY_LAUNCHES / 2], Vec::new())
        }
    };
    let output = output.chunks_exact(4).map(bytemuck::pod_read_unaligned).collect();
    Ok(Measurement { seconds: time.as_secs_f64(), output })
}

fn timed(work: impl FnOnce() -> refcl_client::Result<()>) -> refcl_client::Result<Duration> {
    let start = Instant::now();
    work().map(|()| start.elapsed())
}

/// The best time, and the output of the first launch.
fn kernel(
    context: &Context,
    workload: &Workload,
    small: bool,
) -> refcl_client::Result<(Duration, Vec<u8>)> {
    let kernel = context.kernel(&context.build(workload.source.as_bytes(), "")?, "k")?;
    let (buffer, image);
    let input = if workload.data == Data::Image {
        let format = sys::cl_image_format {
            image_channel_order: sys::CL_RGBA,
            image_channel_data_type: sys::CL_UNORM_INT8,
        };
        let (extent, pitch) =
            ([IMAGE_SIDE, IMAGE_SIDE, 1], [4, 4 * IMAGE_SIDE, 4 * IMAGE_SIDE * IMAGE_SIDE]);
        image = context.image(
            ImageShape { kind: sys::CL_MEM_OBJECT_IMAGE2D, format, extent, pitch },
            &workload.input(),
        )?;
        Argument::Image(&image)
    } else {
        buffer = context.buffer(&workload.input())?;
        Argument::Buffer(&buffer)
    };
    let out = context.buffer(&vec![0; BUFFER_BYTES])?;
    let global = if small { workload.small_global() } else { workload.global.to_vec() };
    let range = Range { global: &global, local: workload.local, offset: &[] };
    let launch = || timed(|| context.launch(&kernel, range, &[input, Argument::Buffer(&out)]));

    let mut best = launch()?;
    let (output, start) = (context.read(&out)?, Instant::now());
    for _ in (1..MOST_LAUNCHES).take_while(|_| start.elapsed() < LAUNCH_BUDGET) {
        best = best.min(launch()?);
    }
    Ok((best, output))
}
