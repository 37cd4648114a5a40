//! One module for each language. To add a language, write its module and list it here.

mod c;
mod dotnet;
mod go;
mod java;
mod node;
mod php;
mod python;
mod ruby;
pub mod rust;
mod shell;

use crate::ecosystem::Ecosystem;

/// Where two could answer a question, the earlier one does.
pub const ALL: &[&dyn Ecosystem] = &[
    &python::Python,
    &node::Node,
    &rust::Rust,
    &go::Go,
    &java::Java,
    &ruby::Ruby,
    &php::Php,
    &dotnet::DotNet,
    &c::C,
    &shell::Shell,
];
