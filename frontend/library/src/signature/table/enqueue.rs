//! The functions of device-side enqueue that take no block. The rest are a front end's to check.

use refcl_builtins::types::AddressSpace::{Constant, Generic, Global, Local, Private};
use refcl_ir::queue::QueueCall::*;

use super::*;
use crate::{EnqueueFn, EnqueueType};

const READABLE: &[AddressSpace] = &[Generic, Global, Local, Private, Constant];

pub(super) fn declare(table: &mut Table) {
    let [queue, event, range] =
        [EnqueueType::Queue, EnqueueType::Event, EnqueueType::Range].map(Shape::Enqueue);
    let call = |call| Builtin::Enqueue(EnqueueFn::Call(call));
    let mut rows = table.plain().needs(Capability::FeatureDeviceEnqueue);
    rows.add("get_default_queue", call(DefaultQueue), queue, &[]);
    let wait_list = const_pointer(WRITABLE, Pointee::DeviceEvent);
    let place = pointer(WRITABLE, Pointee::DeviceEvent);
    rows.add("enqueue_marker", call(Marker), INT, &[queue, UINT, wait_list, place]);
    rows.add("create_user_event", call(NewUserEvent), event, &[]);
    rows.add("retain_event", call(Retain), VOID, &[event]);
    rows.add("release_event", call(Release), VOID, &[event]);
    rows.add("is_valid_event", call(IsValid), BOOL, &[event]);
    rows.add("set_user_event_status", call(SetStatus), VOID, &[event, INT]);
    let times = pointer(&[Global], Pointee::Any);
    rows.add("capture_event_profiling_info", call(Profile), VOID, &[event, INT, times]);

    let sizes = const_pointer(READABLE, Pointee::Numbers(Element::Fixed(ULong), Width::Fixed(1)));
    for (dimensions, size) in [(1, SIZE_T), (2, sizes), (3, sizes)] {
        let builtin = Builtin::Enqueue(EnqueueFn::Range { dimensions });
        for count in 1..=3 {
            rows.add(format!("ndrange_{dimensions}D"), builtin, range, &[size; 3][..count]);
        }
    }
}
