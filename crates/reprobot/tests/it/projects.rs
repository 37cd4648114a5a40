//! Real projects in the real sandbox: the examples, detection, pasted crashes and `doctor`.

mod doctor;
mod examples;
mod pasted;
pub mod script;
mod tools;
