//! The module's exports. Requests and replies pass through one buffer, so no bindings are generated.
//!
//! The caller makes room with [`reserve`], writes its request at [`address`], calls [`answer`], and
//! reads [`length`] bytes at the new [`address`]. If `answer` traps, the buffer holds the message of
//! the panic, or nothing.

#![allow(unsafe_code, reason = "an export needs a fixed name, and no library here has these names")]

use std::cell::RefCell;

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

#[unsafe(export_name = "mailbox_reserve")]
extern "C" fn reserve(length: usize) {
    BUFFER.set(vec![0; length]);
}

#[unsafe(export_name = "mailbox_address")]
extern "C" fn address() -> *mut u8 {
    BUFFER.with_borrow_mut(Vec::as_mut_ptr)
}

#[unsafe(export_name = "mailbox_length")]
extern "C" fn length() -> usize {
    BUFFER.with_borrow(Vec::len)
}

#[unsafe(export_name = "mailbox_answer")]
extern "C" fn answer() {
    std::panic::set_hook(Box::new(|panic| BUFFER.set(panic.to_string().into_bytes())));
    BUFFER.set(crate::reply_to(&BUFFER.take()));
}
