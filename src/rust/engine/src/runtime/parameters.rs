//! Declares tuning numbers, so that each has its name, reason and default in one place.

/// A struct of tuning numbers. `bench/sensitivity.R` finds and changes its fields through serde.
macro_rules! parameters {
    (
        $(#[$about:meta])*
        pub struct $name:ident { $($(#[$reason:meta])+ $field:ident: $type:ty = $default:expr,)* }
    ) => {
        $(#[$about])*
        #[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name { $($(#[$reason])+ pub $field: $type,)* }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }
    };
}
