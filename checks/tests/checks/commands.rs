//! The order of commands, and mapped memory.

use std::sync::Arc;

use refcl::{Device, Error, Range, Settings};
use refcl_checks::Report;
use refcl_driver::{
    Block, Command, Context, Event, Host, KernelObject, Mapping, MemoryFlags, MemoryObject,
    Platform, ProgramObject, Progress, Queue, QueueProperties, Rectangle, View,
};
use tempfile::NamedTempFile;

use crate::checking;

struct Silent;

impl Host for Silent {
    fn print(&self, _text: &[u8]) {}
    fn notify(&self, _error: &Error) {}
}

/// Two in-order queues and an out-of-order one, and a buffer.
struct Scene {
    context: Arc<Context>,
    queues: [Arc<Queue>; 3],
    buffer: Arc<MemoryObject>,
    report: NamedTempFile,
}

const OUT_OF_ORDER: usize = 2;
const MANY: usize = 100_000;

impl Scene {
    fn enqueue(&self, queue: usize, command: Command, after: &[Arc<Event>]) -> Arc<Event> {
        self.queues[queue].enqueue(0, command, after, false)
    }

    fn fill(&self, queue: usize, offset: usize, after: &[Arc<Event>]) -> Arc<Event> {
        self.fill_box(queue, Rectangle::linear(offset, 128), after)
    }

    fn fill_box(&self, queue: usize, place: Rectangle, after: &[Arc<Event>]) -> Arc<Event> {
        self.enqueue(
            queue,
            Command::fill(self.buffer.buffer_block(place).unwrap(), vec![1]).unwrap(),
            after,
        )
    }

    fn read(&self, queue: usize, offset: usize, into: &View) {
        let from = self.buffer.buffer_block(Rectangle::linear(offset, into.len())).unwrap();
        self.enqueue(queue, Command::transfer(from, whole(into)).unwrap(), &[]);
    }

    fn kernel(&self, body: &str) -> Arc<KernelObject> {
        let source = format!("kernel void k(global int *data) {{ {body} }}");
        let program = ProgramObject::with_source(self.context.clone(), source.into());
        program.build(&self.context.devices, "").unwrap();
        KernelObject::new(&program, "k").unwrap()
    }

    fn start(&self, queue: usize, kernel: &KernelObject) {
        self.enqueue(queue, kernel.launch(&self.queues[queue], Range::new(&[1])).unwrap(), &[]);
    }

    fn launch(&self, queue: usize, body: &str, buffer: &Arc<MemoryObject>) {
        let kernel = self.kernel(body);
        kernel.set_memory(0, buffer).unwrap();
        self.start(queue, &kernel);
    }

    /// Maps the second 128 bytes, and gives their address.
    fn map(&self, writes: bool) -> usize {
        let block = self.buffer.buffer_block(Rectangle::linear(128, 128)).unwrap();
        let mapping = Mapping::new(block, writes);
        let mapped = self.buffer.map(&mapping).unwrap();
        self.enqueue(0, Command::map(mapping), &[]).wait().unwrap();
        mapped.host_pointer().addr()
    }

    fn unmap(&self, queue: usize, address: usize, after: &[Arc<Event>]) -> Arc<Event> {
        self.enqueue(queue, self.buffer.unmap(address).unwrap(), after)
    }

    /// Holds up a queue until the event is finished.
    fn gate(&self, queue: usize) -> Arc<Event> {
        let gate = Event::user(self.context.clone(), 0);
        self.enqueue(queue, Command::BARRIER, std::slice::from_ref(&gate));
        gate
    }

    fn half(&self, offset: usize) -> Arc<MemoryObject> {
        self.buffer.sub_buffer(MemoryFlags::empty(), offset, 128).unwrap()
    }
}

fn whole(view: &View) -> Block {
    Block::new(view.clone(), Rectangle::linear(0, view.len())).unwrap()
}

fn open(gate: &Arc<Event>) {
    gate.finish_user(Progress::COMPLETE).unwrap();
}

fn unordered(uses: &str, bytes: &str, memory: &str) -> [String; 1] {
    [format!("unordered-commands: {uses} the same {bytes} of {memory}, in no defined order")]
}

const TWO_FILLS: &str = "a fill command writes and a fill command writes";
const OBJECT: &str = "a memory object";
const HOST: &str = "host or shared virtual memory";

fn messages(act: impl FnOnce(&Scene)) -> Vec<String> {
    let report = NamedTempFile::new().unwrap();
    let settings = Settings { reports: vec![report.path().into()], ..checking() };
    let device = Platform::new(Device::new(settings)).device.clone();
    let context =
        Context::new(std::slice::from_ref(&device), refcl_driver::ZeroedMemory::empty(), Silent);
    let queues =
        [QueueProperties::empty(), QueueProperties::empty(), QueueProperties::OUT_OF_ORDER]
            .map(|properties| Queue::new(context.clone(), device.clone(), properties).unwrap());
    let no_host = None::<fn(usize) -> refcl::Result<View>>;
    let buffer =
        MemoryObject::new_buffer(context.clone(), MemoryFlags::READ_WRITE, MANY, no_host).unwrap();
    let scene = Scene { context, queues, buffer, report };
    act(&scene);
    scene.queues.iter().for_each(|queue| queue.flush());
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
    let ways: [fn(&Scene); 7] = [
        |scene| _ = scene.fill(1, 0, &[]),
        |scene| scene.fill(0, 0, &[]).wait().unwrap(),
        |scene| _ = scene.enqueue(1, Command::MARKER, &[scene.fill(0, 0, &[])]),
        |scene| {
            scene.fill(0, 0, &[]);
            scene.queues[0].finish();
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
        scene.fill(0, 0, &[]);
        let mapped = scene.map(false);
        scene.launch(0, reading, &scene.buffer);
        scene.launch(0, writing, &scene.half(0));
        scene.unmap(0, mapped, &[]);
        scene.launch(0, writing, &scene.buffer);
    });
    assert!(found.is_empty(), "{found:?}");
}

#[test]
fn what_counts_is_whether_a_command_must_start_after_the_unmap() {
    let found = messages(|scene| {
        let (mapped, gate) = (scene.map(true), scene.gate(1));
        scene.launch(1, "*data = 1;", &scene.buffer);
        scene.fill(1, 128, &[]);
        scene.unmap(0, mapped, &[]).wait().unwrap();
        open(&gate);
    });
    assert!(found.is_empty(), "{found:?}");

    for late_queue in [0, 1] {
        let found = messages(|scene| {
            let (mapped, gate) = (scene.map(true), scene.gate(late_queue));
            scene.unmap(0, mapped, &[]);
            scene.fill(1, 128, &[]);
            open(&gate);
        });
        let expected =
            "mapped-buffer: a fill command writes memory that is still mapped for writing";
        assert_eq!(found, [expected], "{late_queue}");
    }
}

#[test]
fn an_unmap_must_follow_its_map() {
    for late_queue in [0, 1] {
        let found = messages(|scene| {
            let block = scene.buffer.buffer_block(Rectangle::linear(0, 128)).unwrap();
            let (mapping, gate) = (Mapping::new(block, true), scene.gate(late_queue));
            let mapped = scene.buffer.map(&mapping).unwrap().host_pointer().addr();
            let both = [scene.enqueue(0, Command::map(mapping), &[]), scene.unmap(1, mapped, &[])];
            open(&gate);
            scene.fill(0, 0, &both);
        });
        let expected = "a map command and the unmap that undoes it run in no defined order";
        assert_eq!(found, [format!("unordered-commands: {expected}")], "{late_queue}");
    }
}

#[test]
fn rectangles_conflict_only_where_they_share_bytes() {
    let fill_two = |column| {
        messages(|scene| {
            for (queue, origin) in [[0, 0, 0], [column, 1, 0]].into_iter().enumerate() {
                scene.fill_box(queue, Rectangle::new(origin, [4, 3, 1], [16, 0]).unwrap(), &[]);
            }
        })
    };
    assert_eq!(fill_two(3), unordered(TWO_FILLS, "2 bytes", OBJECT));
    assert_eq!(fill_two(4), [""; 0]);
}

#[test]
fn two_reads_into_the_same_host_memory_conflict() {
    let host = View::allocate(8).unwrap();
    let found = messages(|scene| (0..2).for_each(|queue| scene.read(queue, 0, &host)));
    let uses = "a read command writes and a read command writes";
    assert_eq!(found, unordered(uses, "8 bytes", HOST));
}

#[test]
fn a_kernel_conflicts_with_a_use_of_the_shared_memory_that_it_touches() {
    let with_kernel = |other: fn(&Scene, &View)| {
        messages(|scene| {
            let shared = scene
                .context
                .allocate_shared(refcl_driver::SharedKind::Virtual.into(), 8, 0)
                .unwrap();
            scene.context.note_coarse_grained(&shared);
            other(scene, &shared);
            let kernel = scene.kernel("*data = 1;");
            kernel.set_shared(0, shared.address()).unwrap();
            scene.start(1, &kernel);
        })
    };
    let uses = "a read command writes and kernel 'k' (through 'data') writes";
    assert_eq!(with_kernel(|scene, it| scene.read(0, 0, it)), unordered(uses, "8 bytes", HOST));
    let in_part = with_kernel(|scene, it| scene.read(0, 0, &it.part(0, 4).unwrap()));
    assert_eq!(in_part, unordered(uses, "bytes", HOST));
    assert_eq!(with_kernel(|scene, it| scene.read(0, 0, &it.part(4, 4).unwrap())), [""; 0]);

    fn map(scene: &Scene, shared: &View) {
        let command = scene.context.map_shared(Mapping::new(whole(shared), false));
        scene.enqueue(0, command, &[]).wait().unwrap();
    }
    let expected = "kernel 'k' (through 'data') writes memory that is still mapped for reading";
    assert_eq!(with_kernel(map), [format!("mapped-buffer: {expected}")]);
    let found = with_kernel(|scene, shared| {
        map(scene, shared);
        let unmap = scene.context.unmap_shared(shared.host_pointer().addr());
        scene.enqueue(0, unmap, &[]).wait().unwrap();
    });
    assert_eq!(found, [""; 0]);
}

#[test]
fn no_number_of_independent_commands_hides_a_conflict() {
    let byte = |offset| Rectangle::linear(offset, 1);
    let found = messages(|scene| {
        scene.fill_box(0, byte(0), &[]);
        let gate = scene.gate(OUT_OF_ORDER);
        (1..MANY).for_each(|offset| _ = scene.fill_box(OUT_OF_ORDER, byte(offset), &[]));
        open(&gate);
        scene.queues[OUT_OF_ORDER].finish();
        let host = View::allocate(MANY).unwrap();
        (1..MANY).for_each(|offset| scene.read(OUT_OF_ORDER, 1, &host.part(offset, 1).unwrap()));
        scene.queues[OUT_OF_ORDER].finish();
        scene.fill_box(1, Rectangle::linear(0, MANY), &[]);
    });
    assert_eq!(found, unordered(TWO_FILLS, "1 byte", OBJECT));
}

#[test]
fn a_use_that_the_host_waited_for_is_kept_for_a_command_that_was_enqueued_before() {
    let byte = |offset| Rectangle::linear(offset, 1);
    let found = messages(|scene| {
        // Unlike a user event, this hands on nothing that the host has seen.
        let (go_on, held_up) = std::sync::mpsc::channel();
        scene.enqueue(1, Command::host(Vec::new(), move || held_up.recv().unwrap()), &[]);
        scene.fill_box(1, byte(0), &[]);
        (0..1000).for_each(|offset| scene.fill_box(0, byte(offset), &[]).wait().unwrap());
        go_on.send(Ok(())).unwrap();
    });
    assert_eq!(found, unordered(TWO_FILLS, "1 byte", OBJECT));
}

#[test]
fn a_read_of_many_small_writes_notices_one_more() {
    let (byte, host) = (|offset| Rectangle::linear(offset, 1), View::allocate(200).unwrap());
    let with_last_write_at = |last| {
        messages(|scene| {
            scene.fill_box(1, byte(200), &[]);
            for offset in 0..150 {
                scene.fill_box(0, byte(offset), &[]);
                scene.read(0, 0, &host);
            }
            scene.fill_box(1, byte(last), &[]);
            scene.read(0, 0, &host);
        })
    };
    let uses = "a fill command writes and a read command reads";
    assert_eq!(with_last_write_at(199), unordered(uses, "1 byte", OBJECT));
    assert_eq!(with_last_write_at(201), [""; 0]);
}
