//! Shorthands for making errors.

use h5la_core::Error;

/// Makes an [`Error`] of the given kind from format arguments.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        h5la_core::Error::new(h5la_core::ErrorKind::$kind, format_args!($($message)+))
    };
}

/// Returns an [`Error`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $kind:ident, $($message:tt)+) => {
        if !$condition {
            return Err($crate::error::error!($kind, $($message)+));
        }
    };
}

pub(crate) use {ensure, error};

#[cold]
pub(crate) fn in_field(name: &str, error: Error) -> Error {
    error.context(format_args!("field `{name}`"))
}
