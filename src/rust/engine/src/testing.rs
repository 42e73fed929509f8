//! Seeded random data for the unit tests.
