//! Real projects in the real sandbox: the examples, detection, pasted crashes and `doctor`.

mod c;
mod doctor;
mod examples;
mod init;
mod java;
mod node;
mod pasted;
mod python;
mod ruby_php_dotnet;
mod rust_and_go;
pub mod sample;
pub mod script;
mod services;
mod tools;
