//! An RDF dataset as sorted integer keys and a dictionary. [`Store`] is all that it needs of a database.

pub mod describe;
pub mod export;
mod id;
mod labels;
pub mod load;
pub mod mapping;
pub mod names;
pub mod plain;
pub mod read;
pub mod rows;
mod sort;
pub mod sparql;
mod store;

pub use id::{Id, Ids, Kind};
pub use labels::{Labels, Role, local_name};
pub use sort::Spill;
pub use store::{Graph, Key, Order, Quad, Store};
