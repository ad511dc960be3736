//! Order between deploys, their paths, and what a named file brings in.

mod named_files;
mod order;
mod paths;
