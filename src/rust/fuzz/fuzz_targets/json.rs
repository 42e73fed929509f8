//! Any bytes are an error, or a model that can be written and read again.

#![no_main]

use rlcs_engine::Document;

libfuzzer_sys::fuzz_target!(|json: &[u8]| {
    if let Ok(document) = Document::read(json) {
        let written = document.write().expect("what was read can be written");
        assert_eq!(Document::read(written.as_bytes()), Ok(document));
    }
});
