//! The memory objects that are pipes. Only kernels use what is in one, as [`refcl_ir::pipe`] lays out.

use std::sync::Arc;

use refcl::{Capability, Error, Result, Status, ensure};
use refcl_ir::pipe::{self, Field, MAX_CAPACITY};

use crate::memory::Storage;
use crate::{Context, MemoryFlags, MemoryObject};

#[derive(Clone, Copy, Debug)]
pub struct PipeShape {
    pub packet_bytes: u32,
    /// In packets.
    pub capacity: u32,
}

impl Context {
    pub fn check_has_pipes(&self) -> Result<()> {
        let has_pipes = self.profile().capabilities.has(Capability::FeaturePipes);
        ensure!(has_pipes, InvalidOperation, "the device has no pipes");
        Ok(())
    }
}

impl MemoryObject {
    pub fn new_pipe(
        context: Arc<Context>,
        flags: MemoryFlags,
        shape: PipeShape,
    ) -> Result<Arc<Self>> {
        let usual = MemoryFlags::READ_WRITE | MemoryFlags::HOST_NO_ACCESS;
        ensure!(usual.contains(flags), InvalidValue, "a pipe cannot have {:?}", flags - usual);
        let (PipeShape { packet_bytes, capacity }, most) =
            (shape, context.profile().pipe_packet_bytes);
        ensure!(
            (1..=most).contains(&packet_bytes),
            InvalidPipeSize,
            "a packet must have from 1 to {most} bytes, not {packet_bytes}"
        );
        ensure!(capacity != 0, InvalidPipeSize, "a pipe needs room for a packet");
        ensure!(
            capacity <= MAX_CAPACITY,
            MemObjectAllocationFailure,
            "a pipe can hold at most {MAX_CAPACITY} packets"
        );
        let bytes = pipe::bytes(packet_bytes, capacity) as usize;
        let status = Status::MemObjectAllocationFailure;
        context.check_allocation_size(bytes).map_err(|error| status.because(error))?;

        let flags = if flags.is_empty() { usual } else { flags };
        let mut memory = Self::new(context, flags, Storage::New { bytes }, None)?;
        Arc::get_mut(&mut memory).ok_or_else(Error::internal)?.pipe = Some(shape);
        let view = memory.view();
        view.fill(0, bytes, &[0]);
        view.write(Field::Capacity as usize, &capacity.to_le_bytes());
        view.write(Field::PacketBytes as usize, &packet_bytes.to_le_bytes());
        Ok(memory)
    }
}
