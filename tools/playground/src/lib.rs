//! refcl as a WebAssembly module, which the playground runs in a worker.
//!
//! The page asks in JSON and is answered in JSON; `web/protocol.ts` has the same shapes. Each request
//! brings all the files that it needs, so the page may end the worker at any time and lose nothing.

mod catalog;
mod exercise;
mod files;
mod inspect;
mod mailbox;
mod run;

use refcl::Settings;
use refcl_launch::Mistake;
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "camelCase")]
enum Request {
    Catalog(catalog::Request),
    Inspect(inspect::Request),
    Run(run::Request),
    TryInput(exercise::InputRequest),
    Grade(exercise::Submission),
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Reply<T> {
    Answer(T),
    Refusal(String),
}

fn reply_to(request: &[u8]) -> Vec<u8> {
    match serde_json::from_slice(request) {
        Ok(Request::Catalog(request)) => to_json(request.answer()),
        Ok(Request::Inspect(request)) => to_json(Ok(request.answer())),
        Ok(Request::Run(request)) => to_json(request.answer()),
        Ok(Request::TryInput(request)) => to_json(request.answer()),
        Ok(Request::Grade(submission)) => to_json(submission.grade()),
        Err(cause) => to_json::<()>(Err(mistake("the request", cause))),
    }
}

fn to_json<T: Serialize>(answer: Result<T, Mistake>) -> Vec<u8> {
    let reply = answer.map_or_else(|cause| Reply::Refusal(cause.to_string()), Reply::Answer);
    serde_json::to_vec(&reply).expect("a reply has only strings and numbers")
}

fn mistake(place: &str, cause: impl ToString) -> Mistake {
    Mistake { path: place.into(), line: None, cause: cause.to_string() }
}

/// A browser has no disk, no terminal and no threads.
fn settings() -> Settings {
    Settings { threads: 1, includes_files: false, print_findings: false, ..Settings::default() }
}
