//! Exchange with other tools' formats.

mod corpus;
