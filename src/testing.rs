//! Helpers for unit tests.

use proptest::test_runner::{Config, RngSeed};

/// Seeded, so that a property test gives the same result on every run.
pub fn property_config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Inputs with the answers that other libraries gave for them; see `bench/reference.py`.
pub fn reference() -> serde_json::Value {
    serde_json::from_str(include_str!("../fixtures/reference.json")).unwrap()
}
