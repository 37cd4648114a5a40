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
pub static ALL: &[&Ecosystem] = &[
    &python::PYTHON,
    &node::NODE,
    &rust::RUST,
    &go::GO,
    &java::JAVA,
    &ruby::RUBY,
    &php::PHP,
    &dotnet::DOTNET,
    &c::C,
    &shell::SHELL,
];
