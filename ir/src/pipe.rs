//! How a pipe lies in global memory. The front ends make code that works on this, and the driver sets
//! it up. To the engine, to captures and to launch files it is a buffer like any other.
//!
//! ```text
//! | header: the words of `Field` | a stamp of 32 bits for each slot | a packet for each slot |
//! ```
//!
//! It is a ring that many work-items can use at once, after Vyukov's bounded queue. A *position*
//! counts up to twice the capacity, so it names a slot and one of two laps. A slot's *stamp* says
//! whose turn it is, and goes round 0 to 3: the first lap's writer, its reader, the second lap's
//! writer, its reader. A reservation moves its side's cursor over slots whose turn has come, and a
//! commit hands them on. So a new pipe is all zeros but for its two sizes.

use serde::{Deserialize, Serialize};

/// The words of the header, each of 32 bits, by their offsets.
#[derive(Clone, Copy)]
pub enum Field {
    Capacity = 0,
    PacketBytes = 4,
    /// The position at which the next reservation for writing starts.
    WriteCursor = 8,
    ReadCursor = 12,
    /// How many packets have been committed by writers, and not yet by readers.
    Packets = 16,
    OpenReservations = 20,
}

pub const HEADER_BYTES: u64 = 32;
pub const STAMP_BYTES: u64 = 4;
/// A position plus a count must fit in 32 bits.
pub const MAX_CAPACITY: u32 = 1 << 30;

/// The size of a whole pipe.
pub fn bytes(packet_bytes: u32, capacity: u32) -> u64 {
    (STAMP_BYTES + u64::from(packet_bytes))
        .saturating_mul(capacity.into())
        .saturating_add(HEADER_BYTES)
}

/// What a call of a pipe function must obey.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Rule {
    ValidReservation,
    IndexInReservation,
    NotCommitted,
    /// The packet's type is no larger than the pipe's packets.
    PacketFits,
    /// All the work-items of a team give its call the same arguments.
    SameArguments,
}
