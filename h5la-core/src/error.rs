//! The one error type.

use std::fmt;

/// The result of any h5la operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Declares the enum, and a list of its variants that cannot fall behind it.
macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident,)*) => {
        /// What went wrong, for programs that react to it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ErrorKind {
            $($(#[$doc])* $kind,)*
        }

        /// Each kind, at the index that is its discriminant.
        #[cfg(feature = "mpi")]
        pub(crate) const KINDS: &[ErrorKind] = &[$(ErrorKind::$kind),*];
    };
}

kinds! {
    /// No object has that name.
    NotFound,
    /// The name is taken, and `replace()` was not given.
    AlreadyExists,
    /// A rank, size or selection does not fit.
    Shape,
    /// The object is of another kind, or its elements cannot become the requested type.
    Type,
    /// A value would change in conversion.
    Inexact,
    /// A dimension, count or sum does not fit its integer type.
    Overflow,
    /// The file's content contradicts itself or its format.
    Corrupt,
    /// The file can be read in two ways, and an option must say which.
    Ambiguous,
    /// The file uses a filter or type that this build cannot read.
    Unsupported,
    /// The request is past one of h5la's stated limits, or memory ran out.
    Limit,
    /// The object refers to another file, and `allow_external()` was not given.
    External,
    /// The file's format cannot hold this value, or not under this name.
    Convention,
    /// An argument or option is invalid.
    InvalidInput,
    /// A user's codec refused a value.
    Codec,
    /// The progress callback asked to stop.
    Cancelled,
    /// The operating system or libhdf5 reported a failure.
    Io,
}

/// An error, with the file and object where it arose.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    position: Option<Vec<usize>>,
    location: Option<(String, String)>,
}

impl Error {
    /// Makes an error. Control characters in `message` are escaped, as it may quote a file.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        let message = printable(&message.to_string());
        Self(Box::new(Details { kind, message, position: None, location: None }))
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause alone, without the file, object and position.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The zero-based position of the offending value, if one value is to blame.
    pub fn position(&self) -> Option<&[usize]> {
        self.0.position.as_deref()
    }

    /// The file and the path of the object, if the error names them.
    pub fn location(&self) -> Option<(&str, &str)> {
        self.0.location.as_ref().map(|(file, object)| (&**file, &**object))
    }

    /// Names the file and the object, unless the error already does.
    #[must_use]
    pub fn located(mut self, file: &str, object: &str) -> Self {
        self.0.location.get_or_insert_with(|| (file.to_owned(), object.to_owned()));
        self
    }

    /// Puts `context` and a colon in front of the message.
    #[must_use]
    pub fn context(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{}: {}", printable(&context.to_string()), self.0.message);
        self
    }

    /// Names this file in place of a temporary one, and the object unless the error already does.
    pub(crate) fn relocated(mut self, file: &str, object: &str) -> Self {
        let object = self.0.location.take().map_or_else(|| object.to_owned(), |(_, own)| own);
        self.located(file, &object)
    }

    pub(crate) fn without_position(mut self) -> Self {
        self.0.position = None;
        self
    }

    pub(crate) fn at(mut self, position: &[usize]) -> Self {
        self.0.position = Some(position.to_vec());
        self
    }

    /// Translates the position into the coordinates of the layer above.
    pub(crate) fn map_position(mut self, translate: impl FnOnce(&[usize]) -> Vec<usize>) -> Self {
        self.0.position = self.0.position.as_deref().map(translate);
        self
    }
}

fn printable(text: &str) -> String {
    let escape = |c: char| if c.is_control() { c.escape_debug().collect() } else { c.to_string() };
    text.chars().map(escape).collect()
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((file, object)) = &self.0.location {
            write!(f, "{object:?} in {file:?}: ")?;
        }
        if let Some(position) = self.position().filter(|position| !position.is_empty()) {
            write!(f, "at {}: ", Tuple(position))?;
        }
        f.write_str(&self.0.message)
    }
}

// `main` and `unwrap` print errors with `Debug`, so it is the message too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} [{:?}]", self.0.kind)
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(ErrorKind::Io, error)
    }
}

/// Prints a shape or position as `(2, 3)`.
pub(crate) struct Tuple<'a>(pub &'a [usize]);

impl fmt::Display for Tuple<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<String> = self.0.iter().map(usize::to_string).collect();
        write!(f, "({})", parts.join(", "))
    }
}

/// Makes an [`Error`] of the given kind from format arguments.
#[doc(hidden)]
#[macro_export]
macro_rules! __error {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format_args!($($message)+))
    };
}

/// Returns an [`Error`] unless the condition holds.
#[doc(hidden)]
#[macro_export]
macro_rules! __ensure {
    ($condition:expr, $kind:ident, $($message:tt)+) => {
        if !$condition {
            return Err($crate::__error!($kind, $($message)+));
        }
    };
}

pub use {__ensure as ensure, __error as error};
