//! The order of commands, and mapped memory.

use std::sync::Arc;

use refcl::driver::{
    Command, Context, Event, Host, KernelObject, Mapping, MemoryFlags, MemoryObject, Platform,
    ProgramObject, Progress, Queue, QueueProperties, Rectangle, View,
};
use refcl::{Error, Range, Settings};
use refcl_checks::Report;
use tempfile::NamedTempFile;

use crate::checking;

struct Silent;

impl Host for Silent {
    fn print(&self, _text: &[u8]) {}
    fn notify(&self, _error: &Error) {}
}

/// Two in-order queues and an out-of-order one, and a buffer of 256 bytes.
struct Scene {
    context: Arc<Context>,
    queues: [Arc<Queue>; 3],
    buffer: Arc<MemoryObject>,
    report: NamedTempFile,
}

const OUT_OF_ORDER: usize = 2;

impl Scene {
    fn enqueue(&self, queue: usize, command: Command, after: &[Arc<Event>]) -> Arc<Event> {
        self.queues[queue].enqueue(0, command, after, false)
    }

    fn fill(&self, queue: usize, offset: usize, after: &[Arc<Event>]) -> Arc<Event> {
        let block = self.buffer.buffer_block(Rectangle::linear(offset, 128)).unwrap();
        self.enqueue(queue, Command::fill(block, vec![1]), after)
    }

    fn launch(&self, queue: usize, body: &str, buffer: &Arc<MemoryObject>) {
        let source = format!("kernel void k(global int *data) {{ {body} }}");
        let program = ProgramObject::with_source(self.context.clone(), source.into());
        program.build(&self.context.devices, "").unwrap();
        let kernel = KernelObject::new(&program, "k").unwrap();
        kernel.set_memory(0, buffer).unwrap();
        self.enqueue(queue, kernel.launch(&self.queues[queue], Range::new(&[1])).unwrap(), &[]);
    }

    /// Maps the second half.
    fn map(&self, writes: bool) -> View {
        let block = self.buffer.buffer_block(Rectangle::linear(128, 128)).unwrap();
        self.buffer.map(&Mapping { block, writes })
    }

    fn half(&self, offset: usize) -> Arc<MemoryObject> {
        self.buffer.sub_buffer(MemoryFlags::empty(), offset, 128).unwrap()
    }
}

fn messages(act: impl FnOnce(&Scene)) -> Vec<String> {
    let report = NamedTempFile::new().unwrap();
    let device = Platform::new(Settings { reports: vec![report.path().into()], ..checking() })
        .device
        .clone();
    let context = Context::new(std::slice::from_ref(&device), Silent);
    let queues =
        [QueueProperties::empty(), QueueProperties::empty(), QueueProperties::OUT_OF_ORDER]
            .map(|properties| Queue::new(context.clone(), device.clone(), properties).unwrap());
    let no_host = None::<fn(usize) -> refcl::Result<View>>;
    let buffer =
        MemoryObject::new_buffer(context.clone(), MemoryFlags::READ_WRITE, 256, no_host).unwrap();
    let scene = Scene { context, queues, buffer, report };
    act(&scene);
    scene.queues.iter().for_each(|queue| queue.finish());
    let report = Report::read(scene.report.path()).unwrap();
    report
        .findings()
        .iter()
        .map(|finding| format!("{}: {}", finding.kind, finding.place.message))
        .collect()
}

#[test]
fn commands_with_no_order_are_reported_though_they_ran_in_turn() {
    for [first, second] in [[0, 1], [OUT_OF_ORDER, OUT_OF_ORDER]] {
        let found = messages(|scene| {
            scene.fill(first, 64, &[]);
            scene.launch(second, "if (*data < 0) printf(\"negative\");", &scene.half(128));
        });
        let expected = "unordered-commands: a fill command writes and kernel 'k' (through 'data') \
                        reads the same 64 bytes of a memory object, in no defined order";
        assert_eq!(found, [expected]);
    }
}

#[test]
fn every_way_to_order_commands_counts() {
    let ways: [fn(&Scene); 8] = [
        |scene| _ = scene.fill(1, 0, &[]),
        |scene| scene.fill(0, 0, &[]).wait().unwrap(),
        |scene| _ = scene.enqueue(1, Command::MARKER, &[scene.fill(0, 0, &[])]),
        |scene| {
            scene.fill(0, 0, &[]);
            scene.queues[0].finish();
        },
        |scene| {
            let event = scene.fill(0, 0, &[]);
            while event.observe() != Progress::COMPLETE {}
        },
        |scene| {
            scene.fill(OUT_OF_ORDER, 0, &[]);
            scene.enqueue(OUT_OF_ORDER, Command::BARRIER, &[]);
            scene.fill(1, 0, &[scene.fill(OUT_OF_ORDER, 0, &[])]);
        },
        |scene| {
            let gate = Event::user(scene.context.clone(), 0);
            scene.fill(1, 0, std::slice::from_ref(&gate));
            let open = move |_| gate.finish_user(Progress::COMPLETE).unwrap();
            scene.fill(0, 0, &[]).on_reaching(Progress::COMPLETE, open);
        },
        // The other half needs no order.
        |scene| _ = scene.fill(0, 128, &[]),
    ];
    for (index, way) in ways.into_iter().enumerate() {
        let found = messages(|scene| {
            way(scene);
            scene.fill(1, 0, &[]);
        });
        assert!(found.is_empty(), "way {index}: {found:?}");
    }
}

#[test]
fn a_kernel_must_leave_mapped_memory_alone() {
    let (reading, writing) = ("if (*data < 0) printf(\"negative\");", "*data = 1;");
    let found = messages(|scene| {
        scene.map(false);
        scene.launch(0, writing, &scene.buffer);
    });
    let expected =
        "mapped-buffer: kernel 'k' (through 'data') writes memory that is still mapped for reading";
    assert_eq!(found, [expected]);

    let found = messages(|scene| {
        let mapped = scene.map(false);
        scene.launch(0, reading, &scene.buffer);
        scene.launch(0, writing, &scene.half(0));
        scene.buffer.unmap(mapped.host_pointer().addr()).unwrap();
        scene.launch(0, writing, &scene.buffer);
    });
    assert!(found.is_empty(), "{found:?}");
}
