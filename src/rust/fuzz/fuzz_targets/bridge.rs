//! Calls the bridge's routines in an embedded R, on arguments that `damage.R` has edited.

#![no_main]
#![allow(dead_code)]

#[path = "../../src/continuing.rs"]
mod continuing;
#[path = "../../src/fields.rs"]
mod fields;
#[path = "../../src/frame.rs"]
mod frame;
#[path = "../../src/json.rs"]
mod json;
#[path = "../../src/memory.rs"]
mod memory;
#[path = "../../src/model.rs"]
mod model;
#[path = "../../src/reading.rs"]
mod reading;
#[path = "../../src/session.rs"]
mod session;
#[path = "../../src/settings.rs"]
mod settings;
#[path = "../../src/training.rs"]
mod training;
#[path = "../../src/worlds/mod.rs"]
mod worlds;

use extendr_api::SEXP;
use extendr_api::prelude::*;
use std::ffi::c_void;

/// Stands in for `entrypoint.c`: nothing interrupts the fuzzer.
#[unsafe(no_mangle)]
extern "C" fn rlcs_guarded_eval(call: *mut c_void) -> *mut c_void {
    call
}

fn start() {
    extendr_engine::start_r();
    eval_string(include_str!("../damage.R")).expect("RLCS is installed");
}

libfuzzer_sys::fuzz_target!(init: start(), |edits: &[u8]| {
    let call = call!("damaged_call", Raw::from_bytes(edits)).expect("edits never fail");
    let parts = fields::elements(&call).expect("a call is a list");
    // SAFETY: `call` keeps its parts alive.
    let arguments: Vec<SEXP> = parts[1..].iter().map(|part| unsafe { part.get() }).collect();
    match (parts[0].as_str().expect("a call has a name"), &arguments[..]) {
        ("classify", &[a, b, c, d]) => reading::wrap__engine_classify(a, b, c, d),
        ("score", &[a, b, c, d]) => reading::wrap__engine_score(a, b, c, d),
        ("payoffs", &[a, b, c]) => worlds::wrap__engine_payoffs(a, b, c),
        ("matches", &[a, b, c]) => reading::wrap__engine_matches(a, b, c),
        ("clauses", &[a]) => reading::wrap__engine_clauses(a),
        ("patterns", &[a]) => reading::wrap__engine_patterns(a),
        ("importance", &[a, b]) => reading::wrap__engine_importance(a, b),
        ("write_json", &[a, b, c]) => json::wrap__engine_write_json(a, b, c),
        ("continue", &[a, b, c, d, e]) => continuing::wrap__engine_continue(a, b, c, d, e),
        ("train", &[a, b, c, d, e]) => training::wrap__engine_train(a, b, c, d, e),
        ("merge", &[a, b, c, d, e]) => training::wrap__engine_merge(a, b, c, d, e),
        ("mine", &[a, b, c, d, e]) => training::wrap__engine_mine(a, b, c, d, e),
        ("train_rl", &[a, b, c, d]) => worlds::wrap__engine_train_rl(a, b, c, d),
        ("evaluate_rl", &[a, b, c, d, e]) => worlds::wrap__engine_evaluate_rl(a, b, c, d, e),
        (name, _) => unreachable!("{name} is no routine"),
    };
});
