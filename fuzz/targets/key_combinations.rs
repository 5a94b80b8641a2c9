//! Parses the input as a key combination.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(combination) = text.parse::<tdscript::driver::KeyCombination>() {
        assert!(combination.key.is_some() || !combination.modifiers.is_empty());
    }
});
