//! Putting bytes into buffers, and getting them out.

use refcl_tests::context;

use super::raw::*;

#[test]
fn a_buffer_made_with_properties_keeps_them_and_its_contents() {
    let (context, mut bytes) = (context(), [1u8, 2, 3, 4]);
    let (copy, host) = (CL_MEM_COPY_HOST_PTR, erased(&mut bytes));
    let create = |properties, flags, size, host| {
        make!(clCreateBufferWithProperties(context.handle(), properties, flags, size, host))
    };
    for (properties, kept) in [(null(), &[][..]), ([0].as_ptr(), &[0])] {
        let buffer = create(properties, copy, 4, host).unwrap();
        assert_eq!(info_list!(clGetMemObjectInfo(buffer, CL_MEM_PROPERTIES) -> u64), kept);
        assert_eq!(read::<[u8; 4]>(context.queue_handle(), buffer), [1, 2, 3, 4]);
    }
    assert_eq!(create([UNKNOWN.into(), 1, 0].as_ptr(), copy, 4, host), Err(CL_INVALID_PROPERTY));
    assert_eq!(create(null(), copy | CL_MEM_USE_HOST_PTR, 4, host), Err(CL_INVALID_VALUE));
    assert_eq!(create(null(), copy, 0, host), Err(CL_INVALID_BUFFER_SIZE));
    assert_eq!(create(null(), copy, 4, null_mut()), Err(CL_INVALID_HOST_PTR));
    assert_eq!(create(null(), 0, 4, host), Err(CL_INVALID_HOST_PTR));
}

#[test]
fn a_write_changes_its_range_alone() {
    let (context, mut bytes) = (context(), [1u8, 2]);
    let (queue, buffer) = (context.queue_handle(), buffer_of(&context, [9; 4]));
    let command =
        complete!(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 1, 2, erased(&mut bytes)));
    assert_eq!(command, CL_COMMAND_WRITE_BUFFER);
    assert_eq!(read::<[u8; 4]>(queue, buffer), [9, 1, 2, 9]);
}

#[test]
fn a_write_needs_bytes_and_a_range_that_the_host_may_change() {
    let (context, other, mut bytes) = (context(), context(), [0u8; 2]);
    let (queue, buffer, from) =
        (context.queue_handle(), new_buffer(&context, 0, 4), erased(&mut bytes));
    let write =
        |to, offset, from| enqueue!(clEnqueueWriteBuffer(queue, to, CL_TRUE, offset, 2, from));
    assert_eq!(
        [2, 3, usize::MAX].map(|offset| write(buffer, offset, from)),
        [CL_SUCCESS, CL_INVALID_VALUE, CL_INVALID_VALUE]
    );
    assert_eq!(write(buffer, 0, null_mut()), CL_INVALID_VALUE);
    assert_eq!(write(queue, 0, from), CL_INVALID_MEM_OBJECT);
    assert_eq!(write(new_buffer(&other, 0, 4), 0, from), CL_INVALID_CONTEXT);
    for flags in [CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_NO_ACCESS] {
        assert_eq!(write(new_buffer(&context, flags, 4), 0, from), CL_INVALID_OPERATION);
    }
    let failed = user_event(&context);
    ok!(clSetUserEventStatus(failed, -1));
    let code =
        cl!(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 2, from, 1, &failed, null_mut()));
    assert_eq!(code, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

#[test]
fn a_rectangle_has_its_own_origin_and_pitches_on_each_side() {
    let (context, mut numbers) = (context(), Vec::from_iter(0..20u8));
    let (queue, buffer) = (context.queue_handle(), buffer_of(&context, [0; 24]));
    let corners = [[1, 1, 0], [2, 0, 0], [2, 2, 2], [0, 0, 1]];
    let [inside, outside, region, second_slice] = corners.each_ref().map(|it| it.as_ptr());
    let from = erased(&mut numbers[..]);
    let command = complete!(clEnqueueWriteBufferRect(
        queue, buffer, CL_FALSE, inside, outside, region, 4, 12, 5, 10, from
    ));
    assert_eq!(command, CL_COMMAND_WRITE_BUFFER_RECT);
    assert_eq!(
        read::<[[[u8; 4]; 3]; 2]>(queue, buffer),
        [[[0; 4], [0, 2, 3, 0], [0, 7, 8, 0]], [[0; 4], [0, 12, 13, 0], [0, 17, 18, 0]]]
    );

    // With pitches of zero, the host's rows and slices are as small as the region's.
    let mut packed = [[99u8; 4]; 4];
    let to = erased(&mut packed);
    let command = complete!(clEnqueueReadBufferRect(
        queue,
        buffer,
        CL_FALSE,
        inside,
        second_slice,
        region,
        4,
        12,
        0,
        0,
        to
    ));
    assert_eq!(command, CL_COMMAND_READ_BUFFER_RECT);
    assert_eq!(packed, [[99; 4], [2, 3, 7, 8], [12, 13, 17, 18], [99; 4]]);
}

#[test]
fn a_rectangle_must_fit_its_pitches_and_its_buffer() {
    let (context, mut bytes) = (context(), [0u8; 64]);
    let (queue, host) = (context.queue_handle(), erased(&mut bytes));
    let read_and_write = |flags, region: [usize; 3], pitches: [usize; 4]| {
        let (buffer, origin) = (new_buffer(&context, flags, 16), [0; 3]);
        let (origin, region) = (origin.as_ptr(), region.as_ptr());
        let [row, slice, host_row, host_slice] = pitches;
        [
            enqueue!(clEnqueueReadBufferRect(
                queue, buffer, CL_TRUE, origin, origin, region, row, slice, host_row, host_slice,
                host
            )),
            enqueue!(clEnqueueWriteBufferRect(
                queue, buffer, CL_TRUE, origin, origin, region, row, slice, host_row, host_slice,
                host
            )),
        ]
    };
    let whole = |flags| read_and_write(flags, [4, 2, 2], [0; 4]);
    assert_eq!(whole(0), [CL_SUCCESS; 2]);
    assert_eq!(whole(CL_MEM_HOST_READ_ONLY), [CL_SUCCESS, CL_INVALID_OPERATION]);
    assert_eq!(whole(CL_MEM_HOST_WRITE_ONLY), [CL_INVALID_OPERATION, CL_SUCCESS]);
    for region in [[4, 2, 3], [4, 0, 2]] {
        assert_eq!(read_and_write(0, region, [0; 4]), [CL_INVALID_VALUE; 2], "{region:?}");
    }
    // A short row, a short slice, and a slice that is not a whole number of rows.
    for [row, slice] in [[1, 0], [2, 2], [2, 5]] {
        for pitches in [[row, slice, 0, 0], [0, 0, row, slice]] {
            assert_eq!(read_and_write(0, [2; 3], pitches), [CL_INVALID_VALUE; 2], "{pitches:?}");
        }
    }
}

#[test]
fn a_fill_repeats_the_pattern_as_it_was_when_enqueued() {
    let (context, mut pattern) = (context(), [1u8, 2]);
    let (queue, buffer, gate) =
        (context.queue_handle(), buffer_of(&context, [9; 8]), user_event(&context));
    let (from, mut event) = (erased(&mut pattern), null_mut());
    ok!(clEnqueueFillBuffer(queue, buffer, from, 2, 2, 4, 1, &gate, &raw mut event));
    std::hint::black_box(&mut pattern).fill(0);
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(command_type(event), CL_COMMAND_FILL_BUFFER);
    assert_eq!(read::<[u8; 8]>(queue, buffer), [9, 9, 1, 2, 1, 2, 9, 9]);
}

#[test]
fn a_fill_takes_whole_patterns_of_a_types_size_whatever_the_buffers_flags() {
    let (context, mut pattern) = (context(), [0u8; 256]);
    let (queue, pattern) = (context.queue_handle(), erased(&mut pattern));
    let buffer = new_buffer(&context, CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS, 256);
    let fill = |pattern, [each, offset, size]: [usize; 3]| {
        enqueue!(clEnqueueFillBuffer(queue, buffer, pattern, each, offset, size))
    };
    assert_eq!(fill(pattern, [128, 128, 128]), CL_SUCCESS);
    assert_eq!(fill(null_mut(), [4, 0, 4]), CL_INVALID_VALUE);
    for sizes in [[0, 0, 4], [3, 0, 6], [256, 0, 256], [4, 2, 4], [4, 0, 6], [4, 252, 8]] {
        assert_eq!(fill(pattern, sizes), CL_INVALID_VALUE, "{sizes:?}");
    }
}

#[test]
fn migration_keeps_the_contents_of_objects_of_the_queues_context() {
    let (context, other) = (context(), context());
    let (queue, buffers) = (context.queue_handle(), [1, 2].map(|it| buffer_of(&context, [it])));
    for flags in [CL_MIGRATE_MEM_OBJECT_HOST, 0] {
        let command = complete!(clEnqueueMigrateMemObjects(queue, 2, buffers.as_ptr(), flags));
        assert_eq!(command, CL_COMMAND_MIGRATE_MEM_OBJECTS);
        assert_eq!(buffers.map(|buffer| read::<u8>(queue, buffer)), [1, 2]);
    }
    let migrate =
        |count, list, flags| enqueue!(clEnqueueMigrateMemObjects(queue, count, list, flags));
    assert_eq!(migrate(2, buffers.as_ptr(), CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED), CL_SUCCESS);
    assert_eq!(migrate(2, buffers.as_ptr(), 1 << 20), CL_INVALID_VALUE);
    assert_eq!(migrate(0, buffers.as_ptr(), 0), CL_INVALID_VALUE);
    assert_eq!(migrate(1, null(), 0), CL_INVALID_VALUE);
    assert_eq!(migrate(2, [buffers[0], queue].as_ptr(), 0), CL_INVALID_MEM_OBJECT);
    assert_eq!(migrate(1, &new_buffer(&other, 0, 4), 0), CL_INVALID_CONTEXT);
}
