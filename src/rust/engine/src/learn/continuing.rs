//! Continues a model on new rows.
