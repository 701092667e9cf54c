//! Runs the `h5la` command as a user would.

mod check;
mod convert;
mod corpus;
mod errors;
mod ls;
mod show;
mod support;
#[cfg(unix)]
mod system;
