//! The debugger's core, driven by typed requests with no terminal.

use std::sync::mpsc::{Sender, channel};

use refcl::debugger::{
    BreakRequest, Cause, Client, Event, Expression, Number, Place, Resume, State, Stop, Value,
};
use refcl::{Buffer, Device, Program, Range, Settings};
use refcl_builtins::types::Arithmetic;

const SOURCE: &str = "\
int twice(int n) {
    return n + n;
}

kernel void k(global int *out) {
    int id = get_global_id(0);
    struct { int a; global int *p; } pair = {id, out + id};
    if (id % 2)
        out[id] = twice(id);
}
";

/// Has a function for each stop that it expects, and passes on what it hears.
#[derive(Debug)]
struct Script {
    stops: std::vec::IntoIter<fn(&mut Stop, Cause) -> Resume>,
    heard: Sender<Heard>,
}

#[derive(Debug, PartialEq)]
enum Heard {
    Started(Vec<u64>),
    /// On this line.
    Stopped(u32),
    Changed([Value; 2]),
    Finished,
}

impl Client for Script {
    fn tell(&mut self, event: Event) {
        let heard = match event {
            Event::Started { global, .. } => Heard::Started(global.into()),
            Event::WatchpointChanged { watchpoint, new, .. } => {
                Heard::Changed([watchpoint.value.clone(), new.clone()])
            }
            Event::Finished { .. } => Heard::Finished,
            other => panic!("did not expect {other:?}"),
        };
        self.heard.send(heard).unwrap();
    }

    fn stopped(&mut self, stop: &mut Stop, cause: Cause) -> Resume {
        self.heard.send(Heard::Stopped(stop.position().line)).unwrap();
        self.stops.next().expect("no further stop is expected")(stop, cause)
    }
}

fn int(bits: u64) -> Value {
    Value::Numbers(vec![Number { ty: Arithmetic::Int, bits }])
}

fn parsed(text: &str) -> Expression {
    Expression::parse(text).unwrap()
}

fn at_the_start(stop: &mut Stop, cause: Cause) -> Resume {
    assert_eq!(cause, Cause::Arrival);
    let (place, condition) = (Place::Function("twice".into()), Some(parsed("n == 3")));
    let request = BreakRequest { place, item: None, condition, is_temporary: true };
    assert_eq!(stop.add_breakpoint(request).line.as_ref().map(|it| it.line), Some(2));
    Resume::Continue
}

fn in_the_call(stop: &mut Stop, cause: Cause) -> Resume {
    assert_eq!((cause, stop.focus().global_id), (Cause::Breakpoint(1), vec![3]));
    let frames = Vec::from_iter(stop.backtrace().iter().map(|it| (it.function, it.line)));
    assert_eq!(frames, [("twice", 2), ("k", 9)]);
    let states = Vec::from_iter(stop.lanes().iter().map(|it| it.state));
    assert_eq!(states, [State::Waiting, State::Running, State::Waiting, State::Running]);
    assert_eq!(stop.locals(), [("n", Ok(int(3)))]);
    assert!(stop.evaluate(&parsed("pair")).is_err());

    stop.choose_frame(1).unwrap();
    let members = [("a", int(3)), ("p", Value::PointerTo("out[3]".into()))];
    let pair = Value::Aggregate(members.map(|(name, value)| (Some(name.into()), value)).into());
    assert_eq!(stop.evaluate(&parsed("pair")), Ok(pair));
    assert_eq!(stop.evaluate_for(2, &parsed("pair.a * 10")), Ok(int(20)));
    assert!(stop.evaluate_for(4, &parsed("id")).is_err());
    assert!(stop.choose_frame(2).is_err());
    stop.add_watchpoint(parsed("*pair.p")).unwrap();
    Resume::Continue
}

fn after_the_write(stop: &mut Stop, cause: Cause) -> Resume {
    assert_eq!(cause, Cause::Watchpoint);
    stop.points().delete(None).unwrap();
    assert_eq!(stop.switch_to([5, 0, 0]), Ok(false));
    Resume::Step(1)
}

fn in_the_next_group(stop: &mut Stop, cause: Cause) -> Resume {
    assert_eq!((cause, stop.focus().global_id), (Cause::Arrival, vec![5]));
    assert!(stop.switch_to([0; 3]).is_err());
    Resume::Next(2)
}

fn two_lines_on(stop: &mut Stop, cause: Cause) -> Resume {
    assert_eq!((cause, stop.evaluate(&parsed("pair.a"))), (Cause::Step, Ok(int(5))));
    Resume::Continue
}

#[test]
fn a_client_gets_typed_answers_to_typed_requests() {
    let stops = vec![at_the_start, in_the_call, after_the_write, in_the_next_group, two_lines_on];
    let (heard, receiver) = channel();
    let script = Script { stops: stops.into_iter(), heard };
    let device = Device::with_debugger(Settings::default(), script);
    let kernel = Program::build(&device, "k.cl", SOURCE, "").unwrap().kernel("k").unwrap();
    let out = Buffer::from_slice(&[0; 8]).unwrap();
    kernel.launch(Range::new(&[8]).with_local(&[4]), &[(&out).into()]).unwrap();

    assert_eq!(out.to_vec::<i32>(), [0, 2, 0, 6, 0, 10, 0, 14]);
    use Heard::*;
    let expected = [
        Started(vec![8]),
        Stopped(6),
        Stopped(2),
        Changed([int(0), int(6)]),
        Stopped(10),
        Stopped(6),
        Stopped(8),
        Finished,
    ];
    assert_eq!(Vec::from_iter(receiver.try_iter()), expected);
}
