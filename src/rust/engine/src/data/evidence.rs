//! How much independent evidence the rows hold.
