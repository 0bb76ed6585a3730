//! A module that only the tests build. It answers any request with the digest's lines, as
//! `refcl-digest --quick --each` prints them.

#[path = "../src/mailbox.rs"]
mod mailbox;

use refcl::Settings;
use refcl_digest::{hard_cases, kernel_files, roundings};

const SEARCHES: usize = 64;

fn reply_to(_request: &[u8]) -> Vec<u8> {
    let host = Settings { threads: 1, ..Settings::default() };
    let math = hard_cases(&host, SEARCHES).chain(roundings(&host, SEARCHES));
    let lines = Vec::from_iter(kernel_files(&host).chain(math).map(|entry| entry.to_string()));
    serde_json::json!({ "answer": lines }).to_string().into_bytes()
}
