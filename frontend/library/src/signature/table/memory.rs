//! Vector loads and stores, async copies, barriers, fences, address space casts and `printf`.

use super::*;
use crate::MemoryFn::{self, *};
use crate::lower::CopyShape;
use refcl_builtins::atomic::MemoryOrder;
use refcl_builtins::collective::Team;
use refcl_builtins::types::AddressSpace::{Constant, Generic, Global, Local, Private};

const READABLE: &[AddressSpace] = &[Global, Local, Private, Generic, Constant];

pub(super) fn declare(table: &mut Table) {
    vector_access(table);
    copies(table);
    synchronization(table);
    address_spaces(table);
    let format =
        const_pointer(&[Constant], Pointee::Numbers(Element::Fixed(Char), Width::Fixed(1)));
    table.plain().add("printf", Builtin::Printf, INT, &[format, Shape::Rest]);
}

fn vector_access(table: &mut Table) {
    let components = Pointee::Numbers(Element::OfT, Width::Fixed(1));
    let halves = Pointee::Numbers(Element::Fixed(Half), Width::Fixed(1));
    let load = |family: &mut Family, name: String, aligned, pointee| {
        let parameters = [SIZE_T, const_pointer(READABLE, pointee)];
        family.add(name, Builtin::Memory(VectorLoad { aligned }), T, &parameters);
    };
    let store = |family: &mut Family, name: String, function: MemoryFn, pointee| {
        family.add(name, Builtin::Memory(function), VOID, &[T, SIZE_T, pointer(WRITABLE, pointee)]);
    };
    for (widths, (count, n)) in ALL_WIDTHS.chunks(1).zip(WIDTH_SUFFIXES) {
        if count > 1 {
            let numbers = &mut table.family(NUMBERS, widths);
            load(numbers, format!("vload{n}"), false, components);
            let function = VectorStore { aligned: false, rounding: None };
            store(numbers, format!("vstore{n}"), function, components);
        }
        for (aligned, a) in [(false, ""), (true, "a")] {
            load(&mut table.family(&[Float], widths), format!("vload{a}_half{n}"), aligned, halves);
            let wider = &mut table.family(&[Float, Double], widths);
            for (rounding, mode) in ROUNDING_SUFFIXES {
                let name = format!("vstore{a}_half{n}{mode}");
                store(wider, name, VectorStore { aligned, rounding }, halves);
            }
        }
    }
}

fn copies(table: &mut Table) {
    let (event, copy) = (Shape::Event, Builtin::Memory(AsyncCopy(CopyShape::Elements)));
    let mut numbers = table.family(NUMBERS, ALL_WIDTHS);
    for (to, from) in [(&[Local], &[Global]), (&[Global], &[Local])] {
        let (to, from) = (pointer(to, TO_T), const_pointer(from, TO_T));
        numbers.add("async_work_group_copy", copy, event, &[to, from, SIZE_T, event]);
        let strided = [to, from, SIZE_T, SIZE_T, event];
        numbers.add("async_work_group_strided_copy", copy, event, &strided);
    }
    let mut extended = table.plain().needs(Capability::ExtendedAsyncCopies);
    for (to, from) in [(&[Local], &[Global]), (&[Global], &[Local])] {
        let ends = [pointer(to, Pointee::Any), SIZE_T, const_pointer(from, Pointee::Any), SIZE_T];
        for (name, shape, sizes) in [
            ("async_work_group_copy_2D2D", CopyShape::Lines, &[SIZE_T; 5][..]),
            ("async_work_group_copy_3D3D", CopyShape::Planes, &[SIZE_T; 8]),
        ] {
            let parameters = [&ends, sizes, &[event]].concat();
            extended.add(name, Builtin::Memory(AsyncCopy(shape)), event, &parameters);
        }
    }
    let mut fenced = table.plain().needs(Capability::AsyncCopyFence);
    fenced.add("async_work_group_copy_fence", Builtin::Memory(CopyFence), VOID, &[UINT]);
    let (events, anything) =
        (pointer(WRITABLE, Pointee::Event), const_pointer(&[Global], Pointee::Any));
    table.plain().add("wait_group_events", Builtin::Memory(WaitForCopies), VOID, &[INT, events]);
    table.plain().add("prefetch", Builtin::Memory(Prefetch), VOID, &[anything, SIZE_T]);
}

fn synchronization(table: &mut Table) {
    let barrier = |team| Builtin::Memory(Barrier(team));
    let fence = |order| Builtin::Memory(Fence(order));
    let mut legacy = table.plain();
    legacy.add("barrier", barrier(Team::WorkGroup), VOID, &[UINT]);
    legacy.add("mem_fence", fence(MemoryOrder::AcquireRelease), VOID, &[UINT]);
    legacy.add("read_mem_fence", fence(MemoryOrder::Acquire), VOID, &[UINT]);
    legacy.add("write_mem_fence", fence(MemoryOrder::Release), VOID, &[UINT]);

    let mut scoped = table.plain().since(Version::V2_0);
    scoped.add("work_group_barrier", barrier(Team::WorkGroup), VOID, &[UINT]);
    scoped.add("work_group_barrier", barrier(Team::WorkGroup), VOID, &[UINT, INT]);
    scoped.add("atomic_work_item_fence", fence(MemoryOrder::Relaxed), VOID, &[UINT, INT, INT]);

    let mut sub_groups = table.plain().needs(Capability::Subgroups);
    sub_groups.add("sub_group_barrier", barrier(Team::SubGroup), VOID, &[UINT]);
    sub_groups.add("sub_group_barrier", barrier(Team::SubGroup), VOID, &[UINT, INT]);
}

fn address_spaces(table: &mut Table) {
    let anything = pointer(WRITABLE, Pointee::Any);
    let mut generic =
        table.plain().since(Version::V2_0).needs(Capability::FeatureGenericAddressSpace);
    for (name, space) in
        [("to_global", &[Global]), ("to_local", &[Local]), ("to_private", &[Private])]
    {
        let cast = Builtin::Memory(CastTo(space[0]));
        generic.add(name, cast, pointer(space, Pointee::Any), &[anything]);
    }
    generic.add("get_fence", Builtin::Memory(FenceFlagsOf), UINT, &[anything]);
}
